#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Completes the cardiac phases of each slice. Where the header asks for N retrospectively gated images, phase p is
/// made from the readouts at p / N of each heartbeat. Otherwise a phase that short beats left without some lines takes
/// them from the phase before.
void complete_cine(const ScanSource& source, ScanLayout& layout, Journal& journal);

}  // namespace mrirecon
