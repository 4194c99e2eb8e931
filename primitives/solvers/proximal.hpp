#pragma once

#include <functional>

#include "primitives/core/buffer.hpp"
#include "primitives/shrinkage/shrinkage.hpp"

namespace mrirecon {

/// The proximal map of a convex penalty R on an array of rows:  out = argmin over x of  |x - in|^2 / 2 + step R(x).
class ProximalMap {
 public:
  ProximalMap() = default;
  ProximalMap(const ProximalMap&) = delete;
  ProximalMap& operator=(const ProximalMap&) = delete;
  virtual ~ProximalMap() = default;

  /// Allocates, and forgets all earlier calls. Each row has its own step.
  virtual void start(std::span<const float> steps) = 0;

  /// Takes the steps times a factor. The arrays are distinct and on the device, and `in` may be changed.
  virtual void apply(Complex* in, float factor, Complex* out) = 0;

  /// As `Shrinkage::ease`, until the next start. Only a penalty that couples all rows may have such a form.
  virtual bool ease() { return false; }
};

/// One term of a penalty: how its shrinkage is planned, and its weight in each row, or in each of the equal
/// parts into which its shrinkage divides the rows.
struct ShrinkageTerm {
  std::function<std::unique_ptr<Shrinkage>()> plan;
  std::vector<float> weights;
};

/// The proximal map of a sum of terms. For several it is one round of Dykstra's algorithm, from where the last call
/// left off.
std::unique_ptr<ProximalMap> proximal_sum(Device& device, Index elements, std::vector<ShrinkageTerm> terms);

/// Without the terms' own plans.
Footprint proximal_sum_footprint(Index elements, Index terms);

}  // namespace mrirecon
