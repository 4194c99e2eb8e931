#pragma once

#include "recon/scan/source.hpp"

namespace mrirecon {

/// FNV-1a with 128 bits. Its values are stored in files, so they must not depend on the build, as std::hash does.
__uint128_t stable_hash(std::string_view bytes);

/// Sixteen digits that tell this scan's data from any other's, and say nothing about them.
std::string hash_of_scan(ScanSource& scan);

}  // namespace mrirecon
