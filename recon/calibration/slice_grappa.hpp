#pragma once

#include "primitives/line_filter/line_filter.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/base/journal.hpp"
#include "recon/calibration/calibration.hpp"

namespace mrirecon {

/// Split slice-GRAPPA (Cauley et al., Magn. Reson. Med. 72:93, 2014): each line of each simultaneous slice is a
/// weighted sum of the nearest lines of their sum. A slice's kernel is fitted to pass its own reference and to block
/// each of the others, so it holds whatever their contrast becomes.
class SliceGrappa {
 public:
  /// The calibration is that of a group, and must outlive this.
  SliceGrappa(Device& device, const Calibration& known, std::optional<float> lambda)
      : device_(device), known_(known), lambda_(lambda) {}

  /// The lines of one slice, on the device.
  Frame separate(const Frame& sum, Index slice, Journal& journal);

  /// For one slice: what its kernels for a sampling hold, what separating it takes, and the work for each frame.
  static Footprint footprint(const Device& device, const Frame& outline);

 private:
  struct Filters {
    std::shared_ptr<const Sampling> sampling;
    std::vector<std::unique_ptr<LineFilter>> by_slice;
  };

  Filters plan(const Frame& sum, Journal& journal) const;

  Device& device_;
  const Calibration& known_;
  std::optional<float> lambda_;
  std::vector<Filters> kept_;
};

}  // namespace mrirecon
