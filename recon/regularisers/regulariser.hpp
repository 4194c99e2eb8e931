#pragma once

#include "primitives/algebra/linear_operator.hpp"
#include "primitives/shrinkage/shrinkage.hpp"
#include "recon/assembly/batch_plan.hpp"
#include "recon/operators/fourier_operator.hpp"
#include "recon/regularisers/signal_level.hpp"

namespace mrirecon {

/// The images that a regulariser acts on.
struct Unknowns {
  Device& device;
  /// (x, y, z, frame), with one of the axes `set`, `slice` and `coefficient` before the last where there are several.
  Axes axes;
  Shape shape;
  Index frames;
  /// The anatomical prior on this grid, or null. It and the journal outlive what is made from them.
  const std::vector<float>* anatomy;
  Journal& journal;

  /// The motion states that the frames run through in each repetition, or 0.
  Index states = 0;
  /// The square of the finest voxel size over that along each axis.
  Triple<float> axis_weights{1, 1, 1};

  /// The images of one frame: its simultaneous slices, or its coefficients.
  [[nodiscard]] Index parts() const {
    return std::max<Index>({axes.extent(axis::slice), axes.extent(axis::coefficient), 1});
  }
  /// From a value for each frame to one for each of its parts.
  [[nodiscard]] std::vector<float> by_part(std::span<const float> by_frame) const {
    std::vector<float> values;
    for (const float value : by_frame) values.insert(values.end(), parts(), value);
    return values;
  }
  [[nodiscard]] int long_axes() const { return (shape.x > 1 ? 1 : 0) + (shape.y > 1 ? 1 : 0) + (shape.z > 1 ? 1 : 0); }
};

/// A row of the table of regularisers. A quadratic one sets the first group of members, and a sparse one the second.
struct Regulariser {
  /// lambda R^H R for each frame, as a multiple of the identity, which costs a solver nothing, and the rest.
  struct Gram {
    std::vector<float> shifts = {};
    std::optional<LinearOperator> rest = {};
    /// For each frame, the multiple of the identity that best stands for the whole in a preconditioner.
    std::vector<float> typical = {};
  };

  const char* name;
  /// It must allocate nothing until its operator is prepared.
  Gram (*quadratic)(const Unknowns&, const std::vector<float>& lambdas) = nullptr;
  double (*usual_lambda)(const SignalLevel&, bool with_prior) = nullptr;
  bool takes_prior = false;

  /// Its proximal map for all the frames, and what that takes.
  std::function<std::unique_ptr<Shrinkage>(const Unknowns&)> shrinkage = {};
  Footprint (*footprint)(const Unknowns&) = nullptr;
  /// Its default strength, over the deviation of the noise relative to the tissue's level.
  double lambda_per_noise = 0;
  /// Whether it acts on the differences within an image, so that its default also follows how large those are.
  bool follows_detail = false;
  /// The frames that it ties together.
  Grouping grouping = Grouping::none;

  [[nodiscard]] bool is_sparse() const { return shrinkage != nullptr; }
};

/// The default lambda of a penalty that knows only the ratio of noise to signal.
double lambda_for_noise(const SignalLevel& level, bool with_prior);

std::span<const Regulariser> all_regularisers();

/// Throws for a name that is not in the table.
const Regulariser& regulariser_named(std::string_view name);

}  // namespace mrirecon
