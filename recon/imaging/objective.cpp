#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/imaging/least_squares.hpp"

namespace mrirecon {
namespace {

void check_sparse(const Penalty& penalty, const Request& request) {
  if (request.has_prior) throw Error("compressed sensing takes no --prior; use --pipeline sense");
  if (request.options.solves_again())
    throw Error("--snr-units, --g-factor and --leakage mean nothing under compressed sensing, which is not linear");

  const std::vector<FrameKey>& frames = request.layout.frames;
  const bool in_time = penalty.grouping() == Grouping::time;
  const bool has_several = std::ranges::any_of(frames, [&](const FrameKey& key) {
    return key.set == frames.front().set && key != frames.front() &&
           (!in_time || key.contrast == frames.front().contrast);
  });
  if (couples(penalty.grouping()) && !has_several) {
    throw Error("--regularizer {} needs several {} of a slice, and the scan has one{}", penalty.name(),
                in_time ? "repetitions or phases" : "images",
                request.layout.cartesian ? "" : "; --spokes-per-frame divides it into frames");
  }
}

Triple<float> axis_weights_of(const ScanLayout& layout) {
  double finest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    if (layout.solved[axis] > 1) finest = std::min(finest, layout.grid.voxel_mm[axis]);
  }
  Triple<float> weights{};
  for (int axis = 0; axis < 3; ++axis) {
    if (layout.solved[axis] > 1) weights[axis] = static_cast<float>(std::pow(finest / layout.grid.voxel_mm[axis], 2));
  }
  return weights;
}

}  // namespace

Objective choose_objective(const Request& request, const char* usual) {
  const Options& options = request.options;
  Penalty penalty{.states = request.layout.motion_states, .axis_weights = axis_weights_of(request.layout)};
  for (const RegularizerChoice& choice : options.regularizers)
    penalty.terms.push_back({&choice.regulariser(), choice.lambda ? choice.lambda : options.lambda});
  if (penalty.terms.empty()) penalty.terms.push_back({&regulariser_named(usual), options.lambda});

  if (penalty.is_sparse()) {
    check_sparse(penalty, request);
  } else if (request.has_prior && !penalty.terms.front().regulariser->takes_prior) {
    throw Error("--prior shapes the smoothness penalty; use --pipeline sense, without --regularizer {}",
                penalty.name());
  }
  if (request.has_prior && request.layout.roles.multiband > 1)
    throw Error("--prior is not supported for simultaneous multi-slice (multiband) scans");
  check_unfolding(request.source, request.layout, request.gaps, request.channels, request.journal);
  if (request.gaps.any && (!penalty.is_sparse() || skips_regularly(request.source, request.layout)))
    warn_of_acceleration(request.gaps, request.channels, request.journal);
  return {penalty,
          {options.iterations.value_or(penalty.is_sparse() ? 200 : 60), options.tolerance.value_or(default_tolerance)},
          !options.tolerance && !couples(penalty.grouping())};
}

Needs needs_of(const Objective& objective, const Request& request) {
  const Options& options = request.options;
  const bool is_cartesian = request.layout.cartesian;
  FourierMethod method = options.fourier == FourierMethod::automatic ? FourierMethod::toeplitz : options.fourier;
  // Cartesian data go through the FFT, so only the choice of a kernel or none is left.
  if (is_cartesian && !(request.has_field && method == FourierMethod::exact))
    method = is_toeplitz(method) ? FourierMethod::toeplitz : FourierMethod::nufft;
  // A coarser kernel can be indefinite by more than lambda makes up for.
  const double accuracy = is_toeplitz(method) ? std::min(options.accuracy, Options{}.accuracy) : options.accuracy;

  Needs needs{objective.penalty.grouping(),
              {.coil_maps = true, .normal_operator = method == FourierMethod::toeplitz},
              {accuracy, method, options.voxel_basis},
              {"regularizer", "lambda", "iterations", "tolerance", "fourier", "voxel-basis", "map-sets", "prior"}};
  needs.calibration.unfolds_slices =
      !objective.penalty.is_sparse() && method == FourierMethod::toeplitz && options.voxel_basis == VoxelBasis::point;
  needs.fits_data = true;
  // Simultaneous slices need all that their channels can tell apart.
  needs.compresses = request.layout.roles.multiband == 1;
  if (!is_cartesian || request.has_field) needs.options.insert("accuracy");
  return needs;
}

}  // namespace mrirecon
