#pragma once

#include <optional>

#include "primitives/line_filter/line_filter.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/calibration/grappa_weights.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

/// GRAPPA (Griswold et al., Magn. Reson. Med. 47:1202, 2002): each skipped line of each channel is a weighted sum of
/// the nearest lines of the undersampling lattice, in all channels.
class Grappa {
 public:
  /// The calibration is read only if a frame skips lines. It and the journal must outlive this.
  Grappa(Device& device, const Frame& calibration, std::optional<float> lambda, Journal& journal)
      : device_(device), calibration_(calibration), lambda_(lambda), journal_(journal) {}

  /// The frame with its skipped lines after the acquired ones, and its samples on the device.
  Frame fill(const Frame& frame);

 private:
  struct Filling {
    std::shared_ptr<const Sampling> acquired;
    std::shared_ptr<const Sampling> filled;
    std::unique_ptr<LineFilter> filter;
  };

  Filling plan(const std::shared_ptr<const Sampling>& sampling);
  KernelFit& fit();

  Device& device_;
  const Frame& calibration_;
  std::optional<float> lambda_;
  Journal& journal_;
  std::optional<KernelFit> fit_;
  std::vector<Filling> fillings_;
};

}  // namespace mrirecon
