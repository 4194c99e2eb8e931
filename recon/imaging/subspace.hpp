#pragma once

#include "recon/imaging/least_squares.hpp"

namespace mrirecon {

/// Solves all contrasts of an image together, as images of coefficients in a basis over the contrasts.
class Subspace {
 public:
  /// Throws if the basis does not cover the scan's contrasts, or the options or the scan do not suit.
  Subspace(const Request& request, const Curves& basis, const char* usual_regulariser);

  [[nodiscard]] Index coefficients() const { return orthogonal_.count(); }

  /// Its images are [coefficient][voxel], in a basis of its own that the functions below know.
  [[nodiscard]] Imaging plan(const Task& task) const;

  /// From those, the images of some contrasts.
  [[nodiscard]] Buffer<Complex> frames(Device& device, const Buffer<Complex>& solved,
                                       std::span<const std::uint16_t> contrasts) const;
  /// From those, the coefficients in the basis as it was given.
  [[nodiscard]] Buffer<Complex> given_coefficients(Device& device, const Buffer<Complex>& solved) const;

  Needs needs;

 private:
  Objective objective_;
  Options options_;
  /// It spans the given basis, and each curve has a mean square of 1, so that the normal form is near the identity
  /// wherever all contrasts cover k-space.
  Curves orthogonal_;
  /// [given][own]
  std::vector<Complex> to_given_;
};

/// Whether the contrasts are so many, and each so sparse, that they should be solved together.
bool contrasts_need_each_other(const Request& request);

/// The user's number of coefficients, or else the usual.
BasisSize basis_size(const Request& request, const BasisSize& usual);

/// The contrast counters that a scan spans.
Index count_contrasts(const ScanLayout& layout);

/// At most so many of them, evenly spaced.
std::vector<std::uint16_t> spread_contrasts(Index contrasts, Index most);

}  // namespace mrirecon
