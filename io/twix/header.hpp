#pragma once

#include "io/twix/blocks.hpp"

namespace mrirecon::twix {

/// Throws for spectroscopy, and for a trajectory that the file does not tell.
void refuse_unreadable_kinds(const Protocol& protocol, const BlockIndex& index);

/// What the protocol says of the patient, the study and the scanner.
void describe_study(const Protocol& protocol, ScanHeader& header);

/// What it and the readouts say of the matrix and the timing.
void describe_encoding(const Protocol& protocol, const BlockIndex& index, ScanHeader& header);

/// The diffusion table of the readouts. Returns false if the protocol has one that they do not give.
bool describe_diffusion(const Protocol& protocol, const BlockIndex& index, ScanHeader& header);

}  // namespace mrirecon::twix
