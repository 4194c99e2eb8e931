#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// Threads share a large fill or copy, since its cost is mostly the first touch of each page.
template <class Work>
void in_pieces(std::size_t bytes, const Work& work) {
#pragma omp parallel for if (bytes > huge_page_bytes)
  for (std::size_t first = 0; first < bytes; first += huge_page_bytes) {
    work(first, std::min(huge_page_bytes, bytes - first));
  }
}

/// The limit that a container or a batch system sets, through this process's control group (version 2) or one above it.
std::size_t control_group_bytes() {
  std::ifstream groups("/proc/self/cgroup");
  std::string line;
  while (std::getline(groups, line) && !line.starts_with("0::/")) {
  }
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (std::string group = groups ? line.substr(3) + "/" : ""; !group.empty();
       group.erase(group.rfind('/', group.size() - 2) + 1)) {
    std::size_t bytes = 0;
    if (std::ifstream("/sys/fs/cgroup" + group + "memory.max") >> bytes) least = std::min(least, bytes);
    if (group == "/") break;
  }
  return least;
}

class CpuDevice final : public Device {
 public:
  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string hardware() const override {
    std::ifstream facts("/proc/cpuinfo");
    std::string line;
    while (std::getline(facts, line) && !line.starts_with("model name")) {
    }
    const std::string model = facts ? line.substr(std::min(line.find(':') + 2, line.size())) : "CPU";
    return fmt::format("{}, {} cores, {}-bit vectors", model, omp_get_num_procs(), 32 * simd::widest_lanes());
  }
  [[nodiscard]] std::size_t available_bytes() const override {
    return std::min(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE), control_group_bytes());
  }
  [[nodiscard]] const Catalog* catalog() const override { return nullptr; }

  void* allocate(std::size_t bytes) override {
    const bool huge = bytes >= huge_page_bytes;
    void* memory = nullptr;
    if (posix_memalign(&memory, huge ? huge_page_bytes : 64, bytes) != 0) {
      throw Error("out of memory while allocating {} MiB", bytes >> 20);
    }
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }
  void release(void* memory) noexcept override { std::free(memory); }

  void zero(void* memory, std::size_t bytes) override {
    in_pieces(bytes,
              [=](std::size_t first, std::size_t size) { std::memset(static_cast<char*>(memory) + first, 0, size); });
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    in_pieces(bytes, [=](std::size_t first, std::size_t size) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, size);
    });
  }
  void wait() override {}
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace mrirecon
