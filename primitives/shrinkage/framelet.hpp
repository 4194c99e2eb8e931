#pragma once

#include "primitives/shrinkage/shrinkage.hpp"
#include "primitives/shrinkage/soft_threshold.hpp"

/// The frame is tight, so shrinking its details is the same as subtracting the image of what is removed from them. Each
/// voxel's details come from the patch of 3 voxels a side around it, and go back into that patch, so none is stored.
namespace mrirecon::shrinkage {

template <int Axes>
inline constexpr int patch_voxels = Axes == 3 ? 27 : 9;

/// A shape with its axes of length 1 moved to the end.
inline Shape squeezed(const Shape& shape) {
  Shape kept{1, 1, 1};
  for (int axis = 0, count = 0; axis < 3; ++axis) {
    if (shape[axis] > 1) kept[count++] = shape[axis];
  }
  return kept;
}

/// Replaces a patch [z][y][x] by what its centre's details lose to the threshold.
template <int Axes, class Value>
MRIRECON_HD void keep_what_is_removed(Value* patch, float threshold) {
  constexpr int count = patch_voxels<Axes>;
  const auto along_each_axis = [patch](const auto& filter) {
    MRIRECON_UNROLL
    for (int line = 0; line < Axes * count / 3; ++line) {
      const int axis = line / (count / 3);
      const int stride = axis == 0 ? 1 : axis == 1 ? 3 : 9;
      const int first = line % (count / 3) / stride * 3 * stride + line % stride;
      filter(patch[first], patch[first + stride], patch[first + 2 * stride]);
    }
  };
  // The filters are (1, 2, 1), (1, 0, -1) and (-1, 2, -1). Their gains are applied to the details.
  along_each_axis([](Value& a, Value& b, Value& c) {
    const Value ends = a + c;
    const Value middle = b + b;
    b = a - c;
    a = middle + ends;
    c = middle - ends;
  });
  patch[0] = Value{};
  MRIRECON_UNROLL
  for (int band = 1; band < count; ++band) {
    float norm = 1;
    float gain = 1;
    MRIRECON_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      const bool is_slope = band / (axis == 0 ? 1 : axis == 1 ? 3 : 9) % 3 == 1;
      norm *= is_slope ? 1.41421356F : 2.44948974F;
      gain *= is_slope ? 0.125F : 0.0625F;
    }
    Value& detail = patch[band];
    const auto size = root_of(detail.re * detail.re + detail.im * detail.im);
    const float limit = threshold * norm;
    const auto share = gain * limit / ((size > limit ? size : size * 0 + limit) + 1e-37F);
    detail = {detail.re * share, detail.im * share};
  }
  along_each_axis([](Value& a, Value& b, Value& c) {
    const Value ends = a - c;
    const Value middle = a + c;
    a = ends + b;
    c = ends - b;
    b = middle + middle;
  });
}

}  // namespace mrirecon::shrinkage
