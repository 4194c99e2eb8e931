#pragma once

#include <optional>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"

namespace mrirecon {

/// out[n] = sum over j of  taps[j] in[n + floor(K / 2) - j], with zeros outside the volume.
class Convolution : public Plan {
 public:
  struct Spec {
    Shape shape;
    /// Whether the volumes are complex. If not, only the real parts of the taps count.
    bool is_complex;
    Shape kernel;
    std::vector<Complex> taps;
    /// For a kernel that is a product of one factor along each axis.
    std::optional<Triple<std::vector<Complex>>> factors = {};

    static Spec separable(const Shape& shape, bool is_complex, const Triple<std::vector<Complex>>& factors);

    /// The floats in one value.
    [[nodiscard]] Index parts() const { return is_complex ? 2 : 1; }
    [[nodiscard]] Problem problem() const {
      return {fmt::format("{}, {}", is_complex ? "complex" : "real", factors ? "separable" : "general"),
              static_cast<double>(voxels(kernel))};
    }
  };
  static constexpr const char* primitive_name = "convolution";

  /// Distinct device arrays of floats, or of complex numbers seen as floats.
  virtual void apply(const float* in, float* out) = 0;
};

std::unique_ptr<Convolution> plan_convolution(Device& device, const Convolution::Spec& spec);

/// Where the direct sum is the best bet: past these sizes three short passes, or two FFTs, cost less.
inline bool suits_direct_convolution(const Convolution::Spec& spec) {
  return voxels(spec.kernel) <= (spec.factors ? 27 : 500);
}

}  // namespace mrirecon
