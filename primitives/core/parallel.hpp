#pragma once

#include <exception>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Calls `work(scratch, i)` for each i below `count`, with a Scratch for each thread, which takes a run of neighbours.
/// If calls throw, so does this, with what the lowest i threw.
template <class Scratch, class Work>
void in_parallel(Index count, const Work& work) {
  Index failed = count;
  std::exception_ptr failure;
#pragma omp parallel if (count > 1)
  {
    Scratch scratch{};
    bool going = true;
#pragma omp for schedule(static)
    for (Index i = 0; i < count; ++i) {
      try {
        if (going) work(scratch, i);
      } catch (...) {
        going = false;
#pragma omp critical(mrirecon_failure)
        if (i < failed) {
          failed = i;
          failure = std::current_exception();
        }
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mrirecon
