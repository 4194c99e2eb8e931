#pragma once

#include <string>

#include "recon/scan/geometry.hpp"

namespace mrirecon {

/// What precedes the floats, or complex pairs of them, of an NRRD file.
std::string nrrd_header(const Geometry& geometry, Index volumes, bool is_complex, const std::string& caption);

}  // namespace mrirecon
