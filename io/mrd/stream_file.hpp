#pragma once

#include <cstdio>
#include <memory>

#include "io/files.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// Indexes a file that holds one MRD v1 stream.
std::unique_ptr<ScanSource> open_mrd_stream(File file);

/// The same from a pipe, whose bytes are kept in a scratch file. It is read no further than its close message, and no
/// further than a fault.
std::unique_ptr<ScanSource> read_mrd_stream(std::FILE* pipe, File scratch);

/// Throws, naming the format, for the first bytes of a file that is known and cannot be read.
void refuse_known_format(std::string_view first_bytes);

}  // namespace mrirecon
