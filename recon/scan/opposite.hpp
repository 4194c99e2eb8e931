#pragma once

#include <memory>

#include "recon/scan/source.hpp"

namespace mrirecon {

/// An EPI scan with the images of another as further averages. The other has opposite blips, by the order of its lines
/// or because its axes are turned around. Throws unless the two are otherwise alike.
std::unique_ptr<ScanSource> join_opposite_scans(std::unique_ptr<ScanSource> scan, std::unique_ptr<ScanSource> opposite);

}  // namespace mrirecon
