#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/host_memory.hpp"
#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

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

  void* allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
  void release(void* memory) noexcept override { std::free(memory); }
  void zero(void* memory, std::size_t bytes) override { zero_on_host(memory, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { copy_on_host(to, from, bytes); }
  void wait() override {}
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace mrirecon
