#pragma once

#include "io/inputs.hpp"

namespace mrirecon {

/// What precedes the floats, or complex pairs of them, of a NIfTI file. It needs to write beside that file for a
/// moment.
std::string nifti_header(const std::filesystem::path& beside, const Geometry& geometry, Index volumes, bool is_complex,
                         const std::string& caption = "");

/// `values` holds whole volumes, which go along the fourth axis: floats, or complex pairs of them.
void write_nifti(const std::filesystem::path& path, const Geometry& geometry, std::span<const float> values,
                 bool is_complex);

/// A complex image (x, y, z, coil).
SuppliedMaps read_nifti_maps(const std::filesystem::path& path);

}  // namespace mrirecon
