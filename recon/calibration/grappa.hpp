#pragma once

#include <optional>

#include "primitives/line_filter/line_filter.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/base/journal.hpp"
#include "recon/calibration/grappa_weights.hpp"

namespace mrirecon {

/// GRAPPA (Griswold et al., Magn. Reson. Med. 47:1202, 2002): each skipped line of each channel is a weighted sum of
/// the nearest lines of the undersampling lattice, in all channels.
class Grappa {
 public:
  /// The block is used only if a frame skips lines.
  Grappa(Device& device, std::optional<Volumes> block, std::optional<float> lambda)
      : device_(device), block_(std::move(block)), lambda_(lambda) {}

  /// The block of an ACS that the kernels are fitted to, if it has one.
  static std::optional<Volumes> block_of(const Frame& acs);

  /// The frame with its skipped lines after the acquired ones, and its samples on the device. An outline gives an
  /// outline.
  Frame fill(const Frame& frame, Journal& journal);

  /// What the kernels for a sampling hold, and the work of filling a frame.
  static Footprint footprint(const Device& device, const Frame& outline);

 private:
  struct Filling {
    std::shared_ptr<const Sampling> acquired;
    std::shared_ptr<const Sampling> filled;
    std::unique_ptr<LineFilter> filter;
  };

  Filling plan(const Frame& frame, Journal& journal);
  KernelFit& fit(Journal& journal);

  Device& device_;
  std::optional<Volumes> block_;
  std::optional<float> lambda_;
  std::optional<KernelFit> fit_;
  std::vector<Filling> fillings_;
};

}  // namespace mrirecon
