#pragma once

#include "recon/calibration/grappa.hpp"

namespace mrirecon {

/// Gives a regularly undersampled frame a calibration block of its own, by GRAPPA from the ACS. Its short kernels reach
/// where ESPIRiT's maps do not, so the block shows tissue that has appeared since the ACS was acquired.
class CentreFiller {
 public:
  /// `block` is that of the ACS.
  CentreFiller(const Frame& acs, const Volumes& block);

  /// Nothing if the frame's centre is that of the ACS but for a factor, or cannot be filled.
  std::optional<Volumes> block_of(const Frame& frame);

 private:
  [[nodiscard]] Frame centre_of(const Frame& frame) const;

  std::unique_ptr<Device> host_ = open_cpu();
  Shape block_;
  Frame acs_centre_;
  Grappa grappa_;
};

}  // namespace mrirecon
