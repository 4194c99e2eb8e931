#pragma once

#include <functional>

namespace mrirecon {

/// From now on an interrupt, a hang-up or SIGTERM calls `handler` on a thread of its own, unless the process was
/// started with that signal ignored. Must be called before any other thread starts, and only once.
void on_termination(std::function<void(int signal)> handler);

/// Removes the outputs that are not committed, and lets the signal end the process.
void abandon_and_die(int signal);

}  // namespace mrirecon
