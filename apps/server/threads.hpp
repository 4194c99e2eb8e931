#pragma once

#include <mutex>

namespace mrirecon {

/// Every thread of the server starts under this lock, so that none takes the room that `start_team` has found.
std::unique_lock<std::mutex> lock_thread_starts();

/// Starts the calling thread's OpenMP team, which then lasts as long as that thread. OpenMP ends the process if one of
/// its threads cannot start, so this tries as many of its own first, and throws instead.
void start_team(int threads);

}  // namespace mrirecon
