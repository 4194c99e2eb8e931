#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/shrinkage/shrinkage.hpp"
#include "primitives/shrinkage/soft_threshold.hpp"

/// The average over all shifts is the undecimated transform: at level l every voxel is the first corner of a block
/// whose corners lie 2^l apart. Each voxel is made again from the blocks that it is a corner of, so no detail is ever
/// stored.
namespace mrirecon::shrinkage {

/// One pass over a batch, in `Axes` dimensions.
template <int Axes>
struct HaarPass {
  static constexpr int corners = 1 << Axes;

  Shape shape;
  /// Between corners, modulo the shape.
  Shape spacing;
  const Complex* fine;
  Complex* out;
  /// The first kind of pass only takes each block's mean. The second shrinks its details, and gives it the mean in
  /// `coarse` unless that is null.
  bool shrinks;
  const Complex* coarse;
  Thresholds thresholds;

  /// `read(row, x)` gives the value, or the values from there on, of a periodic row. x may lie up to a row outside it.
  template <class Read>
  MRIRECON_HD auto at(const Shape& voxel, Index item, float threshold, const Read& read) const {
    const auto load = [&](const Complex* image, int ahead, int behind) {
      Shape place = voxel;
      MRIRECON_UNROLL
      for (int axis = 0; axis < Axes; ++axis) {
        place[axis] += ((ahead >> axis & 1) - (behind >> axis & 1)) * spacing[axis];
        if (axis > 0) place[axis] = wrap(place[axis], shape[axis]);
      }
      return read(image + item * voxels(shape) + flat_index(shape, 0, place.y, place.z), place.x);
    };
    using Value = decltype(load(fine, 0, 0));
    constexpr float share = 1.0F / corners;
    Value sum{};
    if (!shrinks) {
      MRIRECON_UNROLL
      for (int corner = 0; corner < corners; ++corner) sum += load(fine, corner, 0);
      return sum * share;
    }
    MRIRECON_UNROLL
    for (int own = 0; own < corners; ++own) {
      Value block[corners];
      MRIRECON_UNROLL
      for (int corner = 0; corner < corners; ++corner) block[corner] = load(fine, corner ^ own, own);
      // With the corners counted from the voxel's own, every basis function is positive there.
      MRIRECON_UNROLL
      for (int pair = 0; pair < Axes * corners; ++pair) {
        const int first = pair % corners;
        const int second = first | 1 << pair / corners;
        if (first == second) continue;
        const Value difference = block[first] - block[second];
        block[first] += block[second];
        block[second] = difference;
      }
      sum += coarse != nullptr ? load(coarse, 0, own) * corners : block[0];
      MRIRECON_UNROLL
      for (int band = 1; band < corners; ++band) {
        const Value& detail = block[band];
        const auto kept = kept_share(detail.re * detail.re + detail.im * detail.im, threshold);
        sum += Value{detail.re * kept, detail.im * kept};
      }
    }
    return sum * (share * share);
  }
};

/// `Runner::run(device, pass, batch)` makes a pass on one kind of device.
template <class Runner>
class Haar final : public WaveletShrinkage {
 public:
  Haar(Device& device, const Spec& spec) : device_(device), batch_(spec.batch) {
    for (int axis = 0; axis < 3; ++axis) {
      if (spec.shape[axis] > 1) shape_[axes_++] = spec.shape[axis];
    }
    for (int level = 0; level < spec.levels; ++level)
      means_.emplace_back(device, spec.levels > 1 ? batch_ * voxels(shape_) : 0);
  }

  static Footprint outline(Device& /*device*/, const Spec& spec) {
    return held<Complex>(spec.levels > 1 ? spec.levels * spec.batch * voxels(spec.shape) : 0);
  }

  void apply(const Complex* in, const Thresholds& thresholds, Complex* out) override {
    axes_ == 3 ? run<3>(in, thresholds, out) : axes_ == 2 ? run<2>(in, thresholds, out) : run<1>(in, thresholds, out);
  }

 private:
  template <int Axes>
  void run(const Complex* in, const Thresholds& thresholds, Complex* out) {
    const int levels = static_cast<int>(means_.size());
    const auto pass = [&](int level, Complex* to, bool shrinks, const Complex* coarse) {
      const Index spacing = Index{1} << level;
      // From an orthonormal coefficient to the plain sum of a block of means.
      const float scale = std::exp2(0.5F * Axes * (1 - level));
      Runner::run(device_,
                  HaarPass<Axes>{shape_,
                                 {spacing % shape_.x, spacing % shape_.y, spacing % shape_.z},
                                 level == 0 ? in : means_[level - 1].data(),
                                 to,
                                 shrinks,
                                 coarse,
                                 {thresholds.values, thresholds.factor * scale}},
                  batch_);
    };
    for (int level = 0; level + 1 < levels; ++level) pass(level, means_[level].data(), false, nullptr);
    for (int level = levels - 1; level >= 0; --level)
      pass(level, level == 0 ? out : means_[level].data(), true,
           level + 1 < levels ? means_[level + 1].data() : nullptr);
  }

  Device& device_;
  Index batch_;
  Shape shape_{1, 1, 1};
  int axes_ = 0;
  /// Of each level's blocks on the way down. On the way up each takes the place of its level's result.
  std::vector<Buffer<Complex>> means_;
};

}  // namespace mrirecon::shrinkage
