#pragma once

#include "io/dicom/tags.hpp"

/// Writes one plane of a stack through ITK, and returns whether that raised no error. GDCM takes longer to load than
/// the rest of the program, so this is a module of its own.
extern "C" [[gnu::visibility("default")]] bool mrirecon_write_dicom_plane(const char* path,
                                                                          const mrirecon::Geometry& stack,
                                                                          const mrirecon::dicom::Tags& tags,
                                                                          const float* values);
