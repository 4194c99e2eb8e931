#pragma once

#include "recon/scan/header.hpp"

namespace mrirecon {

/// Reads an ISMRMRD header of any version. Elements may be missing, unknown, out of order or in a namespace.
ScanHeader parse_xml_header(std::string xml);

/// Keeps of the XML and the details only what describes the scanner's type and the encoding. Free-form parts, such as
/// user parameters, could hold anything and are dropped.
void anonymize(ScanHeader& header);

/// The XML that the header came from, or else one that says what it does, for a scan with this many channels.
std::string format_xml_header(const ScanHeader& header, Index channels);

}  // namespace mrirecon
