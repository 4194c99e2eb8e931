#pragma once

#include <cstdint>

#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// A histogram of points in three dimensions. Arrays are on the device, and the result is overwritten.
class Histogram : public Plan {
 public:
  /// Along each axis a point lies in bin floor((coordinate - low) * bins_per_unit). There are under 2^31 bins.
  struct Spec {
    Shape bins;
    Triple<float> low;
    Triple<float> bins_per_unit;

    /// -1 for a point that is outside, or not a number. Such points are left out.
    [[nodiscard]] MRIRECON_HD std::int32_t bin_of(const Triple<float>& point) const {
      std::int32_t bin = 0;
      for (int axis = 2; axis >= 0; --axis) {
        const float place = (point[axis] - low[axis]) * bins_per_unit[axis];
        if (!(place >= 0 && place < static_cast<float>(bins[axis]))) return -1;
        bin = bin * static_cast<std::int32_t>(bins[axis]) + static_cast<std::int32_t>(place);
      }
      return bin;
    }
  };
  static constexpr const char* primitive_name = "histogram";

  virtual void count(const Triple<float>* points, Index size, std::uint32_t* counts) = 0;
  /// The sums are double, since a float stops growing once a bin holds millions of points.
  virtual void weigh(const Triple<float>* points, const float* weights, Index size, double* sums) = 0;
};

std::unique_ptr<Histogram> plan_histogram(Device& device, const Histogram::Spec& spec);

}  // namespace mrirecon
