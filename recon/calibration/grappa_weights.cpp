#include "recon/calibration/grappa_weights.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"
#include "recon/scan/lines.hpp"

namespace mrirecon {
namespace {

using Offset = KernelFit::Offset;

Index squared_length(const Offset& offset) { return offset.first * offset.first + offset.second * offset.second; }

/// Where in the block a target can lie with all its sources inside.
Box places_for(const Shape& block, Index taps, std::span<const Offset> sources) {
  Shape low{taps / 2, 0, 0};
  Shape high{taps / 2, 0, 0};
  for (const Offset& offset : sources) {
    low = {low.x, std::max(low.y, -offset.first), std::max(low.z, -offset.second)};
    high = {high.x, std::max(high.y, offset.first), std::max(high.z, offset.second)};
  }
  Box box{low, {}};
  for (int axis = 0; axis < 3; ++axis) box.size[axis] = std::max<Index>(block[axis] - low[axis] - high[axis], 0);
  return box;
}

}  // namespace

/// Of the sources, followed by the targets.
struct KernelFit::Equations {
  Eigen::MatrixXcd gram;
};

KernelFit::KernelFit(Volumes block, double lambda)
    : block_(std::move(block)),
      lambda_(lambda),
      taps_(block_.shape.x < 8                              ? 1
            : block_.count > (block_.shape.z > 1 ? 16 : 32) ? 3
                                                            : 5) {}

KernelFit::~KernelFit() = default;

std::vector<Offset> KernelFit::choose_sources(std::vector<Offset> candidates) const {
  // Past this many weights for each output the fit and the sum take longer, and the image gets no better.
  constexpr Index most_weights = 640;
  // With fewer equations than this for each weight, the error on noisy scans rose by up to a half.
  constexpr Index equations_each = 12;
  const Index fewest = block_.shape.z > 1 && block_.shape.y > 1 ? 4 : 2;
  std::ranges::stable_sort(candidates, {}, squared_length);
  Index chosen = 0;
  for (Index count = 1; count <= std::min(std::ssize(candidates), 3 * fewest); ++count) {
    // Sources at one distance are taken together.
    if (count < std::ssize(candidates) && squared_length(candidates[count]) == squared_length(candidates[count - 1]))
      continue;
    const Index weights = count * block_.count * taps_;
    const Index equations = voxels(places_for(block_.shape, taps_, std::span(candidates).first(count)).size);
    if (equations == 0 || (chosen >= fewest && (weights > most_weights || equations < equations_each * weights))) break;
    chosen = count;
  }
  if (chosen < std::min<Index>(2, std::ssize(candidates))) {
    throw Error(
        "the calibration's {} x {} lines are too few for a GRAPPA kernel at this acceleration; use --pipeline sense",
        block_.shape.y, block_.shape.z);
  }
  candidates.resize(chosen);
  return candidates;
}

void KernelFit::prepare(const std::vector<Offset>& sources) {
  if (equations_.contains(sources)) return;
  const Shape& shape = block_.shape;
  const Box places = places_for(shape, taps_, sources);
  std::vector<Index> steps;
  for (const Offset& offset : sources) {
    for (Index channel = 0; channel < block_.count; ++channel) {
      for (Index t = 0; t < taps_; ++t)
        steps.push_back(channel * voxels(shape) + flat_index(shape, t - taps_ / 2, offset.first, offset.second));
    }
  }
  for (Index channel = 0; channel < block_.count; ++channel) steps.push_back(channel * voxels(shape));

  const Index size = std::ssize(steps);
  const auto values = as_matrix(block_.values.data(), std::ssize(block_.values), 1);
  constexpr Index run = 512;
  const auto gram_of_run = [&](Index first) {
    Matrix patches(size, std::min(run, voxels(places.size) - first));
    for (Index p = 0; p < patches.cols(); ++p) {
      const Shape at = position_in(places.size, first + p);
      const Index target = flat_index(shape, places.first.x + at.x, places.first.y + at.y, places.first.z + at.z);
      for (Index i = 0; i < size; ++i) patches(i, p) = std::conj(values(target + steps[i]));
      // The few strong patches at the centre would otherwise decide a kernel that is used on the weak ones outside it.
      const float norm = patches.col(p).norm();
      if (norm > 0) patches.col(p) /= std::sqrt(norm);
    }
    return product(patches, patches, Adjoint::right);
  };
  Eigen::MatrixXcd gram = Eigen::MatrixXcd::Zero(size, size);
  FirstFailure failure;
#pragma omp parallel for ordered schedule(static, 1)
  for (Index first = 0; first < voxels(places.size); first += run) {
    Matrix part;
    failure.guard(first, [&] { part = gram_of_run(first); });
#pragma omp ordered
    if (part.size() > 0) gram += part.cast<std::complex<double>>();
  }
  failure.rethrow();
  equations_[sources] = std::make_unique<Equations>(Equations{gram.selfadjointView<Eigen::Lower>()});
}

std::vector<Complex> KernelFit::weights(const std::vector<Offset>& sources, std::uint32_t present) const {
  const Eigen::MatrixXcd& gram = equations_.at(sources)->gram;
  const Index each = block_.count * taps_;
  std::vector<Index> used;
  for (Index i = 0; i < each * std::ssize(sources); ++i) {
    if ((present >> (i / each) & 1U) != 0) used.push_back(i);
  }
  std::vector<Complex> weights(used.size() * block_.count);
  if (!(gram.diagonal().real().sum() > 0)) return weights;
  as_matrix(weights.data(), std::ssize(used), block_.count) =
      solve_positive(gram(used, used), gram(used, Eigen::lastN(block_.count)), lambda_).cast<std::complex<float>>();
  return weights;
}

}  // namespace mrirecon
