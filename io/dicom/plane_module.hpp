#pragma once

#include "io/dicom/tags.hpp"

/// Makes the bytes of a DICOM file with these tags and pixels, and returns whether it could. GDCM takes longer to load
/// than the rest of the program, so this is a module of its own. It touches no file, since GDCM aborts if a write
/// fails.
extern "C" [[gnu::visibility("default")]] bool mrirecon_encode_dicom_plane(const mrirecon::dicom::Tags& tags,
                                                                           std::span<const std::int16_t> pixels,
                                                                           std::string& bytes);
