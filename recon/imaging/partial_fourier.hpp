#pragma once

#include "primitives/fft/fft.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/base/journal.hpp"
#include "recon/imaging/options.hpp"

namespace mrirecon {

/// Restores the side of k-space that partial Fourier or an asymmetric echo leaves out, by projection onto convex sets
/// (Haacke et al., J. Magn. Reson. 92:126, 1991): an image keeps what was measured, and takes the phase that the
/// symmetric middle of its k-space has. That flattens the fine detail of the phase, such as a small vessel's velocity.
class PartialFourier {
 public:
  PartialFourier(Device& device, PartialFourierMethod method, Journal& journal)
      : device_(device), method_(method), journal_(journal) {}

  /// Whether `restore` changes images of this sampling.
  bool applies(const std::shared_ptr<const Sampling>& sampling);

  /// What it holds for this sampling, which may be an outline.
  [[nodiscard]] Footprint footprint(const Sampling& sampling) const;

  /// In place, on `count` device images.
  void restore(const std::shared_ptr<const Sampling>& sampling, Complex* images, Index count);

 private:
  void plan(const Sampling& sampling);

  Device& device_;
  PartialFourierMethod method_;
  Journal& journal_;
  /// What the rest is planned for. The transform is null if there is nothing to restore.
  std::shared_ptr<const Sampling> sampling_;
  std::unique_ptr<Fft> fft_;
  Buffer<float> missing_;
  Buffer<float> window_;
  Buffer<Complex> measured_;
  Buffer<Complex> phase_;
};

}  // namespace mrirecon
