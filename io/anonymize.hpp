#pragma once

#include "recon/scan/source.hpp"

namespace mrirecon {

/// Takes out of a scan whatever could tell who was scanned, where or when. Every writer draws on the scan alone, so
/// this is all that anonymizing needs. It works from a list of what stays, since any free text could hold anything.
void anonymize(ScanSource& scan);

}  // namespace mrirecon
