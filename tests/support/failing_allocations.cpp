#include "support/failing_allocations.hpp"

#include <execinfo.h>
#include <gmock/gmock.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <vector>

#include "primitives/core/error.hpp"

namespace mrirecon::test {
namespace {

using Stack = std::array<void*, 8>;

std::atomic<bool> armed = false;
std::mutex mutex;
/// Has room reserved, since it grows inside an allocation.
std::vector<Stack> failed;

bool must_fail() {
  if (!armed || omp_get_level() == 0) return false;
  Stack stack{};
  backtrace(stack.data(), stack.size());
  const std::lock_guard lock(mutex);
  if (std::ranges::count(failed, stack) > 0 || !armed.exchange(false)) return false;
  failed.push_back(stack);
  return true;
}

}  // namespace

int fail_each_parallel_allocation(const std::function<void()>& work) {
  failed.clear();
  failed.reserve(4096);
  for (;;) {
    armed = true;
    std::string outcome = "no exception";
    try {
      work();
    } catch (const std::bad_alloc&) {
      outcome = "out of memory";
    } catch (const Error& error) {
      outcome = error.what();
    }
    if (armed.exchange(false)) {
      EXPECT_EQ(outcome, "no exception");
      return static_cast<int>(failed.size());
    }
    EXPECT_THAT(outcome, testing::HasSubstr("out of memory"));
  }
}

}  // namespace mrirecon::test

// The linker's --wrap sends the program's own calls here, and not those of shared libraries. _Znwm is operator new.
extern "C" {

void* __real_malloc(std::size_t bytes);
void* __real__Znwm(std::size_t bytes);
int __real_posix_memalign(void** memory, std::size_t alignment, std::size_t bytes);

void* __wrap_malloc(std::size_t bytes) { return mrirecon::test::must_fail() ? nullptr : __real_malloc(bytes); }

void* __wrap__Znwm(std::size_t bytes) {
  if (mrirecon::test::must_fail()) throw std::bad_alloc();
  return __real__Znwm(bytes);
}

int __wrap_posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) {
  return mrirecon::test::must_fail() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}
}
