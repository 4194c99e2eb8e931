#pragma once

#include "recon/scan/header.hpp"

namespace mrirecon {

/// Reads an ISMRMRD header of any version. Elements may be missing, unknown, out of order or in a namespace.
ScanHeader parse_xml_header(std::string text);

/// The XML that the header came from, or else one that says what it does, for a scan with this many channels.
std::string format_xml_header(const ScanHeader& header, Index channels);

/// Gives the header a new XML that says what its other members do, and reads those back from that.
void rewrite_xml_header(ScanHeader& header, Index channels);

}  // namespace mrirecon
