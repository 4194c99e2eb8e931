#pragma once

#include "io/inputs.hpp"

namespace mrirecon {

struct NiftiLabels {
  std::string caption;
  /// That of the scan.
  std::string scan_hash;
  /// Whether the first two axes are those of readout and phase encoding.
  bool is_cartesian = false;
  /// The time between frames, if the fourth axis is time.
  std::optional<double> step_ms;
};

/// What precedes the floats, or complex pairs of them, of a NIfTI file. It needs to write beside that file for a
/// moment.
std::string nifti_header(const std::filesystem::path& beside, const Geometry& geometry, Index volumes, bool is_complex,
                         const NiftiLabels& labels = {});

/// The hash in a file's header. It is of no scan if the file has none.
std::string read_nifti_scan_hash(const std::filesystem::path& path);

/// `values` holds whole volumes, which go along the fourth axis: floats, or complex pairs of them.
void write_nifti(const std::filesystem::path& path, const Geometry& geometry, std::span<const float> values,
                 bool is_complex);

/// A complex image (x, y, z, coil).
SuppliedMaps read_nifti_maps(const std::filesystem::path& path);

}  // namespace mrirecon
