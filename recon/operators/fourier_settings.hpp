#pragma once

#include <limits>
#include <memory>

#include "primitives/core/shape.hpp"
#include "recon/base/names.hpp"

namespace mrirecon {

struct Curves;

enum class FourierMethod { automatic, toeplitz, nufft, sparse, exact };
enum class VoxelBasis { point, box };

/// Whether the normal operator is a convolution, rather than a trip through the samples.
inline bool is_toeplitz(FourierMethod method) {
  return method != FourierMethod::nufft && method != FourierMethod::sparse;
}

struct FourierSettings {
  /// The relative error allowed to the NUFFT, and to the approximation of a field.
  double accuracy = 3e-4;
  FourierMethod method = FourierMethod::automatic;
  VoxelBasis basis = VoxelBasis::point;
  /// The most channels to take workspace for. Fewer need less memory and more launches.
  Index channels_at_once = std::numeric_limits<std::int32_t>::max();
  /// The orthogonal basis in which pooled contrasts are solved for, or null. Their density weights depend on it.
  std::shared_ptr<const Curves> subspace = {};

  bool operator==(const FourierSettings&) const = default;
};

inline Names<FourierMethod> names(FourierMethod /*type*/) {
  using enum FourierMethod;
  return {{"auto", automatic}, {"toeplitz", toeplitz}, {"nufft", nufft}, {"sparse", sparse}, {"exact", exact}};
}
inline Names<VoxelBasis> names(VoxelBasis /*type*/) { return {{"point", VoxelBasis::point}, {"box", VoxelBasis::box}}; }

}  // namespace mrirecon
