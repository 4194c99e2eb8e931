#pragma once

#include <limits>

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"
#include "primitives/fft/coupling.hpp"
#include "primitives/toeplitz/kernel_matrix.hpp"

namespace mrirecon {

/// The normal operator of an encoding with channel maps S and field-correction phases D, for each item of a batch:
///
///     y = sum over terms l and channels c of  conj(S_c D_l) * T_l(S_c D_l * x)
///
/// T_l pads to `grid()`, transforms, multiplies by a real kernel, transforms back (normalised) and crops.
class Toeplitz : public Plan {
 public:
  struct Spec {
    Shape shape{};
    Triple<Coupling> coupling{};
    Index channels = 1;
    Index terms = 1;
    Index batch = 1;
    bool kernels_per_item = false;
    /// The most pairs of a channel and a term to take workspace for. Fewer need less memory and more launches.
    Index pairs_at_once = std::numeric_limits<std::int32_t>::max();
    /// Whether the items are the planes of one volume, whose factors are then [channel or term][item][voxel].
    bool items_are_planes = false;
    Mixing mixing = Mixing::none;

    [[nodiscard]] Problem problem() const {
      return {fmt::format("{}, {}", coupling.y == Coupling::padded ? "padded" : "unpadded", shape.z > 1 ? "3D" : "2D"),
              static_cast<double>(voxels(shape))};
    }
    [[nodiscard]] bool is_mixed() const { return mixing != Mixing::none; }
    [[nodiscard]] KernelMatrix matrix() const { return {static_cast<int>(batch), mixing}; }
    [[nodiscard]] Index kernels() const {
      return terms * (is_mixed() ? matrix().kernels() : kernels_per_item ? batch : 1);
    }
    [[nodiscard]] Coupling coupling_of(int axis) const { return shape[axis] == 1 ? Coupling::none : coupling[axis]; }
  };

  /// Device arrays [channel][voxel] and [term][voxel], which all items share unless they are planes. Null stands for
  /// ones.
  struct Factors {
    const Complex* maps = nullptr;
    const Complex* phases = nullptr;
  };

  struct Outline {
    Footprint footprint;
    Shape grid;
  };

  static constexpr const char* primitive_name = "toeplitz";

  /// The extents of a kernel, which the variant chooses: 1 along an axis without coupling.
  [[nodiscard]] virtual Shape grid() const = 0;

  /// Copies in kernel number `item * terms + term`, a device array on `grid()` with frequency 0 at index 0. Where the
  /// items are mixed, its place in the matrix stands for the item.
  virtual void set_kernel(Index index, const float* kernel) = 0;

  /// x and y are distinct device arrays [item][voxel].
  virtual void apply(const Factors& factors, const Complex* x, Complex* y) = 0;
};

std::unique_ptr<Toeplitz> plan_toeplitz(Device& device, const Toeplitz::Spec& spec);
Toeplitz::Outline outline_toeplitz(Device& device, const Toeplitz::Spec& spec);

}  // namespace mrirecon
