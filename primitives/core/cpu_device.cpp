#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "primitives/core/control_group.hpp"
#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/host_memory.hpp"
#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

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
    return std::min(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
                    control_group_bytes("/"));
  }
  [[nodiscard]] const Catalog* catalog() const override { return nullptr; }

  void* allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
  void release(void* memory) noexcept override { std::free(memory); }
  void zero(void* memory, std::size_t bytes) override { zero_on_host(memory, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { copy_on_host(to, from, bytes); }
  void wait() override {}

 private:
  [[nodiscard]] std::unique_ptr<Device> open_another() const override { return open_cpu(); }
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace mrirecon
