#pragma once

#include <fmt/format.h>

#include <chrono>
#include <thread>

namespace mrirecon::ranks {

/// A helper sends images or answers, and then its journal or its failure. The first rank sends each helper `over` once,
/// at the end of the scan or as soon as any rank has failed. Where channels are shared it sends questions before that,
/// whose kind is `question` plus the number of their form, and `solved` after the last of each solve.
enum Kind { image, journal, failure, over, answer, solved, question };

/// Waiting inside MPI would keep a core busy.
inline void back_off() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

inline std::string name_rank(int rank, const std::string& cause) {
  return rank == 0 ? cause : fmt::format("rank {}: {}", rank, cause);
}

}  // namespace mrirecon::ranks
