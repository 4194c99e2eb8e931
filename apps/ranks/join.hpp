#pragma once

#include <memory>

#include "commands.hpp"
#include "ranks/world.hpp"

namespace mrirecon {

/// The ranks that an MPI launcher started, or else a world of one.
std::unique_ptr<World> join_world(bool alone);

/// Gives this rank its part of the machine's cores, memory and GPUs. Throws on every rank if they cannot work together.
void set_up_rank(World& world, Arguments& arguments);

}  // namespace mrirecon
