#include "recon/imaging/subspace.hpp"

#include <algorithm>
#include <numeric>

#include "primitives/core/for_each.hpp"
#include "recon/base/matrix.hpp"
#include "recon/imaging/finishing.hpp"
#include "recon/operators/basis.hpp"
#include "recon/operators/basis_bodies.hpp"
#include "recon/regularisers/low_rank.hpp"

namespace mrirecon {
namespace {

void check_subspace(const Request& request, const Curves& basis) {
  const ScanLayout& layout = request.layout;
  if (layout.roles.multiband > 1 || layout.has_shot_phases())
    throw Error("the {} pipeline cannot solve simultaneous slices or the phases of shots in a subspace",
                request.pipeline);
  if (request.options.solves_again())
    throw Error("--snr-units, --g-factor and --leakage are not for the {} pipeline", request.pipeline);
  if (basis.frames < count_contrasts(layout))
    throw Error("the scan has {} contrasts, and the basis has only {} frames", count_contrasts(layout), basis.frames);
  if (basis.count() > std::min<Index>(KernelMatrix::most_items, count_contrasts(layout))) {
    throw Error("the basis has {} coefficients, and the limit is {} or the scan's {} contrasts", basis.count(),
                KernelMatrix::most_items, count_contrasts(layout));
  }
}

/// As `least_squares`, where `llr` is that of coefficients. Its strength waits for the samples' weights.
Imaging solve_for_coefficients(const LinearOperator& model, Objective objective,
                               const std::shared_ptr<Fourier>& transform, const Task& task) {
  const auto low_rank_for =
      std::bind_front(llr_of_coefficients, task.batch.shape, model.domain().extent(axis::coefficient));
  const auto low_rank = std::make_shared<Regulariser>(low_rank_for(0));
  for (Penalty::Term& term : objective.penalty.terms) {
    if (term.regulariser == &regulariser_named("llr")) term.regulariser = low_rank.get();
  }
  const Imaging solved = least_squares(loop(axis::frame, 1, model), objective, task);
  const auto run = [=](std::span<const Frame> frames, Context& context) {
    context.timed("plan", [&] {
      const std::vector<float>& weights = transform->weights();
      *low_rank = low_rank_for(std::accumulate(weights.begin(), weights.end(), 0.0));
    });
    return solved.run(frames, context);
  };
  return {{[solved, low_rank] { return solved.footprint(); }, run}};
}

Buffer<Complex> combine_coefficients(Device& device, const Buffer<Complex>& solved, const std::vector<Complex>& weights,
                                     Index coefficients) {
  const Index size = solved.size() / coefficients;
  Buffer<Complex> images(device, std::ssize(weights) / coefficients * size);
  for_each(device, size, images.size() / size,
           subspace::Frames{to_device(device, weights).data(), coefficients, size, solved.data(), images.data()});
  return images;
}

}  // namespace

Subspace::Subspace(const Request& request, const Curves& basis, const char* usual_regulariser)
    : options_(request.options), orthogonal_(basis) {
  check_subspace(request, basis);
  // The contrasts fill each other's gaps.
  Request pooled = request;
  pooled.gaps = {};
  objective_ = choose_objective(pooled, request.has_prior ? "smooth" : usual_regulariser);
  if (objective_.penalty.grouping() == Grouping::time)
    throw Error("--regularizer temporal-tv is for --pipeline cs; llr ties the coefficients of a subspace together");

  const auto given = as_matrix(basis.values.data(), basis.frames, basis.count());
  const Eigen::MatrixXcd gram =
      product(given, given, Adjoint::left).cast<std::complex<double>>() / static_cast<double>(basis.frames);
  const Eigen::VectorXcd scales = gram.diagonal().real().cwiseSqrt().cwiseInverse().cast<std::complex<double>>();
  const Eigen::MatrixXcd cosines = scales.asDiagonal() * gram * scales.asDiagonal();
  if (!cosines.allFinite() || !(Spectrum(cosines).values.minCoeff() > 1e-5))
    throw Error("the curves of the basis must be finite, and independent of each other");
  const Matrix to_given = scales.cast<std::complex<float>>().asDiagonal() * inverse_cholesky(cosines, 0).adjoint();
  as_matrix(orthogonal_.values.data(), basis.frames, basis.count()) = product(given, to_given);
  to_given_ = by_rows(to_given);

  needs = needs_of(objective_, pooled);
  needs.grouping = Grouping::contrasts;
  needs.pools_contrasts = true;
  needs.calibration.basis = orthogonal_;
  needs.fourier.subspace = std::make_shared<Curves>(orthogonal_);
  request.journal.note("coefficients", basis.count());
}

Imaging Subspace::plan(const Task& task) const {
  const Frame& frame = task.batch.frames.front();
  const std::shared_ptr<Fourier> transform = task.context.planner.plan(task.batch.frames).front();
  const LinearOperator model =
      in_subspace(transform, task.known.field, task.known.maps.sensitivities.data(), frame.channels, orthogonal_);
  const Imaging solved = solve_for_coefficients(model, objective_, transform, task);
  return at_echo_time(restore_partial_fourier(solved, options_, task), options_, task);
}

Buffer<Complex> Subspace::frames(Device& device, const Buffer<Complex>& solved,
                                 std::span<const std::uint16_t> contrasts) const {
  std::vector<Complex> weights;
  for (const Index contrast : contrasts) {
    for (Index k = 0; k < coefficients(); ++k) weights.push_back(orthogonal_.values[k * orthogonal_.frames + contrast]);
  }
  return combine_coefficients(device, solved, weights, coefficients());
}

Buffer<Complex> Subspace::given_coefficients(Device& device, const Buffer<Complex>& solved) const {
  return combine_coefficients(device, solved, to_given_, coefficients());
}

bool contrasts_need_each_other(const Request& request) {
  const ScanLayout& layout = request.layout;
  const Slice& slice = layout.slices.front();
  if (count_contrasts(layout) < 6 || layout.roles.multiband > 1) return false;
  Readouts all;
  Index images = 0;
  Index samples = 0;
  for (const auto& image : slice.images) {
    if (image.first.but_contrast() != slice.images.begin()->first.but_contrast()) break;
    all.insert(all.end(), image.second.begin(), image.second.end());
    samples += samples_in(request.source, layout, image.second);
    ++images;
  }
  // Lines that every contrast skips gain nothing. Spokes are mostly oversampled twice.
  if (layout.cartesian && 2 * images * samples_in(request.source, layout, all) < 3 * samples) return false;
  const Index most_acceleration = std::min<Index>(request.channels, layout.cartesian ? 3 : 2);
  return samples * most_acceleration < images * voxels(layout.solved);
}

BasisSize basis_size(const Request& request, const BasisSize& usual) {
  const std::optional<Index> wanted = request.options.coefficients;
  return wanted ? BasisSize{*wanted, *wanted, 0} : usual;
}

Index count_contrasts(const ScanLayout& layout) {
  return std::ranges::max(layout.frames, {}, &FrameKey::contrast).contrast + 1;
}

std::vector<std::uint16_t> spread_contrasts(Index contrasts, Index most) {
  std::vector<std::uint16_t> spread(std::min(contrasts, most));
  for (Index i = 1; i < std::ssize(spread); ++i) spread[i] = i * (contrasts - 1) / (std::ssize(spread) - 1);
  return spread;
}

}  // namespace mrirecon
