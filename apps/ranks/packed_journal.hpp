#pragma once

#include "recon/base/journal.hpp"

namespace mrirecon {

/// What one rank tells the one that writes the report: its warnings and solves.
std::string pack_journal(const Journal& journal);

/// Adds another rank's packed journal to this one.
void merge_journal(const std::string& packed, Journal& journal);

}  // namespace mrirecon
