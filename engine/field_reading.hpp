#pragma once

#include "engine/job.hpp"

namespace mrirecon {

/// A field map whose sign or units nobody has stated may have the wrong ones. If an image of `solves` fits its data
/// poorly, this solves it again with each other reading of the map, and throws, naming the option, if one fits markedly
/// better. `solve` runs a job, and records its solves in the journal that it is given.
void test_field_readings(const Job& job, std::span<const SolveRecord> solves,
                         const std::function<void(const Job&, Journal&)>& solve, Journal& journal);

}  // namespace mrirecon
