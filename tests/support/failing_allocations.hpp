#pragma once

#include <functional>

namespace mrirecon::test {

/// Runs `work` again and again. Each run has one allocation fail inside an OpenMP region, at a stack of calls where
/// none has failed yet, and is expected to throw an exception that names memory. Returns how many stacks there were.
int fail_each_parallel_allocation(const std::function<void()>& work);

}  // namespace mrirecon::test
