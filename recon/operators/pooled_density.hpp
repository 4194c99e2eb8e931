#pragma once

#include "primitives/core/footprint.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/base/curves.hpp"

/// Density weights for contrasts that are pooled, and solved for in an orthogonal basis whose curves have a mean square
/// of 1. A sample of contrast t adds w B[t]^H B[t] to the matrix of the normal form at its frequency. Where many
/// contrasts meet, the usual weights make that the identity. But a sample that lies alone has the eigenvalue |B[t]|^2,
/// which can pass 20, and a gradient step must be shorter by as much. So each weight is divided by
///
///     sum over nearby samples j of  w[j] |B[t] B[j]^H|^2 / |B[t]|^2
///
/// where that exceeds 1. It is the step of Pipe and Menon, in which samples are near only if their contrasts are alike.
namespace mrirecon {

/// For a trajectory, in place of `density_weights`.
Buffer<float> pooled_density_weights(Device& device, const Sampling& sampling, const Curves& basis);
Footprint pooled_density_footprint(Device& device, const Sampling& sampling, const Curves& basis);

/// For Cartesian lines: the share of its line that each copy stands for. Without a basis, the copies share alike.
std::vector<float> shares_of_copies(const Sampling& sampling, const Curves* basis);

}  // namespace mrirecon
