#pragma once

#include "recon/calibration/coil_maps.hpp"
#include "recon/operators/off_resonance.hpp"
#include "recon/imaging/partial_fourier.hpp"

namespace mrirecon {

/// Makes a frame's coil images F^H W d, a run of channels at a time, and one image of them.
class CoilCombiner {
 public:
  /// By the maps, the image is S^H (F^H W d) / S^H S. Otherwise it is the root sum of squares, which loses no signal
  /// where maps are wrong, with the phase of that if there are maps. A field, which may be null, makes the coil images
  /// conjugate-phase ones. The arguments must outlive this.
  CoilCombiner(Device& device, const Shape& shape, Index channels, const CoilMaps& maps, bool by_maps,
               PartialFourier& partial_fourier, OffResonance* field);

  /// The frame's samples may be on the host or the device. `acquired` is its sampling before any lines were filled in.
  void combine(Fourier& fourier, const Frame& frame, const std::shared_ptr<const Sampling>& acquired, Complex* image);

 private:
  Device& device_;
  Index size_;
  const Complex* maps_;
  bool by_maps_;
  PartialFourier& partial_fourier_;
  OffResonance* field_;
  /// By the maps their power, and else the sum that gives the phase.
  Buffer<Complex> second_;
};

}  // namespace mrirecon
