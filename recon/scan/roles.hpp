#pragma once

#include "recon/base/journal.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// What each readout of a scan is for. Those in no list, such as dummy scans, are never read.
struct Roles {
  Readouts noise;
  Readouts imaging;
  /// Flagged as calibration. Those that are also image data are in `imaging` too.
  Readouts calibration;
  /// The ghost navigators of EPI, or the phase-correction echoes of another sequence.
  Readouts phase_correction;
  /// Whether calibration-only lines belong to the imaging scan, and so join the image.
  bool embedded_calibration = false;
  Index channels = 0;
  Index encoding_space = 0;
  /// The slices that are excited at once.
  Index multiband = 1;
};

/// By its flags alone.
bool is_imaging(const AcquisitionHeader& readout);
/// Whether it is flagged as part of a calibration that is no image data, as a line or a navigator.
bool is_reference(const AcquisitionHeader& readout);
/// Whether it is noise, image data, calibration or a navigator of EPI.
bool has_role(const AcquisitionHeader& readout);

/// Refuses, by name, the kinds of scan that would otherwise be reconstructed wrongly.
Roles assign_roles(ScanSource& source, const ReadingOptions& options, Journal& journal);

}  // namespace mrirecon
