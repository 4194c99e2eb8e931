#pragma once

#include <map>

#include "recon/assembly/epi_shots.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Gathers the lines of an EPI scan. Each is regridded from the gradient's ramps, and freed of the phase that its
/// shot's navigators show between the two directions.
class EpiLines {
 public:
  /// The arguments must outlive this.
  EpiLines(Device& host, ScanSource& source, const ScanLayout& layout, Journal& journal);

  /// False for a reference scan that another sequence acquired.
  [[nodiscard]] bool takes(const Readouts& readouts) const;
  Frame gather(const Readouts& readouts, bool timed);

 private:
  struct Regridding {
    /// [voxel][sample], for the samples as they are stored.
    std::vector<Complex> matrix;
    /// By kx in FFT order.
    std::vector<std::uint8_t> acquired;
    double noise_gain;
  };
  /// The phase of forward lines less that of reversed ones, in turns: at the centre, and for each voxel from it.
  struct Ghost {
    double offset = 0;
    double slope = 0;
  };

  const Regridding& regridding_of(const AcquisitionHeader& readout);
  /// [readout][channel][voxel]
  std::vector<Complex> profiles_of(const Readouts& readouts);

  Ghost fit_ghost(const Readouts& navigators);

  Device& host_;
  ScanSource& source_;
  const ScanLayout& layout_;
  Journal& journal_;
  bool alternates_;
  EpiShots shots_;
  std::map<std::array<Index, 7>, Regridding> regriddings_;
};

}  // namespace mrirecon
