#pragma once

#include "primitives/algebra/linear_operator.hpp"
#include "recon/assembly/channel_share.hpp"

/// The two sides of a solve whose channels are divided among processes. `channels` counts those of all.
namespace mrirecon {

/// For the first process: its own normal form plus the others' of that number.
LinearOperator summed_over_processes(const LinearOperator& own, int form, ChannelShare& share, Index channels);

/// For the first process: adds the others' answers to a device array.
void add_answers(Device& device, ChannelShare& share, Index channels, std::span<Complex> values);

/// For the others: gives their part of A^H d, and applies their normal forms until the solve has ended.
void serve_solve(ChannelShare& share, const Buffer<Complex>& b, std::span<const LinearOperator> forms);

}  // namespace mrirecon
