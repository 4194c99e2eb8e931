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
      // Without branches, so that a loop over points is vectorised.
      const auto cell = [](float coordinate, float from, float scale, Index count) {
        const float place = (coordinate - from) * scale;
        const float at_least = place >= 0 ? place : -1.0F;
        return static_cast<std::int32_t>(at_least < static_cast<float>(count) ? at_least : -1.0F);
      };
      const std::int32_t x = cell(point.x, low.x, bins_per_unit.x, bins.x);
      const std::int32_t y = cell(point.y, low.y, bins_per_unit.y, bins.y);
      const std::int32_t z = cell(point.z, low.z, bins_per_unit.z, bins.z);
      const std::int32_t bin = x + static_cast<std::int32_t>(bins.x) * (y + static_cast<std::int32_t>(bins.y) * z);
      return (x | y | z) < 0 ? -1 : bin;
    }
  };
  static constexpr const char* primitive_name = "histogram";

  virtual void count(const Triple<float>* points, Index size, std::uint32_t* counts) = 0;
  /// The sums are double, since a float stops growing once a bin holds millions of points.
  virtual void weigh(const Triple<float>* points, const float* weights, Index size, double* sums) = 0;
};

std::unique_ptr<Histogram> plan_histogram(Device& device, const Histogram::Spec& spec);

}  // namespace mrirecon
