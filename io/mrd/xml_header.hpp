#pragma once

#include "recon/scan/header.hpp"

namespace mrirecon {

/// Reads an ISMRMRD header of any version. Elements may be missing, unknown, out of order or in a namespace.
ScanHeader parse_xml_header(std::string xml);

/// The ISMRMRD header that says what `header` does, for a scan with this many channels.
std::string format_xml_header(const ScanHeader& header, Index channels);

}  // namespace mrirecon
