#pragma once

#include <map>
#include <memory>

#include "recon/base/volume.hpp"

namespace mrirecon {

/// Fits GRAPPA kernels to a fully sampled block of k-space.
class KernelFit {
 public:
  /// Of a source line from its target: (ky, kz).
  using Offset = std::pair<Index, Index>;

  /// `lambda` is relative to the mean power of a source.
  KernelFit(Volumes block, double lambda);
  KernelFit(const KernelFit&) = delete;
  KernelFit& operator=(const KernelFit&) = delete;
  ~KernelFit();

  /// Along x.
  [[nodiscard]] Index taps() const { return taps_; }
  [[nodiscard]] const Shape& block() const { return block_.shape; }

  /// As many of the nearest candidates as the block can determine. Throws if it is too small for any kernel.
  [[nodiscard]] std::vector<Offset> choose_sources(std::vector<Offset> candidates) const;

  /// Builds the normal equations for a set of sources, if that is not done yet.
  void prepare(const std::vector<Offset>& sources);

  /// [output][source][channel][tap], using only the prepared sources whose bit is set in `present`. Thread-safe.
  [[nodiscard]] std::vector<Complex> weights(const std::vector<Offset>& sources, std::uint32_t present) const;

 private:
  struct Equations;

  Volumes block_;
  double lambda_;
  Index taps_;
  std::map<std::vector<Offset>, std::unique_ptr<Equations>> equations_;
};

}  // namespace mrirecon
