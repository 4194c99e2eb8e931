#pragma once

#include "engine/file_run.hpp"
#include "ranks/world.hpp"

/// Work that every rank takes part in. Where one rank fails, the first throws that rank's message.
namespace mrirecon {

/// Each rank runs `open`, and all throw unless it succeeded on all, and the inputs are the same for all.
void open_on_all_ranks(World& world, const std::vector<std::filesystem::path>& inputs,
                       const std::function<void()>& open);

/// Each rank solves its share. The first one's sink gets all the images, from two threads in turn, and its journal all
/// the warnings and solves.
void solve_on_all_ranks(World& world, FileRun& run, const Sink& sink);

}  // namespace mrirecon
