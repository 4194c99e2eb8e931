#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The threshold of each item of a batch: a device array, times a factor. 0 changes nothing.
struct Thresholds {
  const float* values;
  float factor = 1;

  MRIRECON_HD float operator[](Index item) const { return values[item] * factor; }
};

/// The proximal step of a convex penalty R: out = argmin over x of  |x - in|^2 / 2 + threshold R(x).
class Shrinkage : public Plan {
 public:
  /// `in` and `out` are distinct device arrays [item][voxel].
  virtual void apply(const Complex* in, const Thresholds& thresholds, Complex* out) = 0;

  /// Turns to a penalty that biases less and is not convex. It returns false if there is none, or it has done so.
  virtual bool ease() { return false; }
};

/// Soft-thresholds the details of a periodic image in the tight frame of linear B-spline wavelets (Ron and Shen,
/// J. Funct. Anal. 148:408, 1997), at one level and every shift. Its details are first and second differences, and each
/// is thresholded as if its filter had unit norm. An image with an axis of length 1 is a plane.
class WaveletShrinkage : public Shrinkage {
 public:
  struct Spec {
    Shape shape;
    Index batch;
  };
  static constexpr const char* primitive_name = "wavelet";
};

/// Soft-thresholds the singular values of the matrix [voxel][frame] of each block of voxels, and averages that over two
/// tilings half a block apart. The frames are one item, and are taken in equal runs of at most `most_frames`.
class LowRankShrinkage : public Shrinkage {
 public:
  struct Spec {
    Shape shape;
    Index frames;
    Shape block;
    /// Once eased, a singular value s above the threshold t loses only t / (1 + easing (s / t - 1)), which is about the
    /// step of a logarithmic penalty. 0 leaves nothing to ease.
    float easing = 0;
  };
  static constexpr const char* primitive_name = "low_rank";
  static constexpr int most_frames = 16;
};

/// R is the sum over voxels of the length of the vector of forward differences, along the axes from `first_axis` on.
/// This has no closed form: each call takes `steps` projected gradient steps on the dual problem (Chambolle, J. Math.
/// Imaging Vis. 20:89, 2004), from where the last call left off.
class VariationShrinkage : public Shrinkage {
 public:
  struct Spec {
    Shape shape;
    Index batch;
    int steps;
    int first_axis = 0;
  };
};

std::unique_ptr<WaveletShrinkage> plan_wavelet_shrinkage(Device& device, const WaveletShrinkage::Spec& spec);
std::unique_ptr<LowRankShrinkage> plan_low_rank_shrinkage(Device& device, const LowRankShrinkage::Spec& spec);
std::unique_ptr<VariationShrinkage> plan_variation_shrinkage(Device& device, const VariationShrinkage::Spec& spec);

/// The others allocate nothing.
Footprint variation_footprint(const VariationShrinkage::Spec& spec);

}  // namespace mrirecon
