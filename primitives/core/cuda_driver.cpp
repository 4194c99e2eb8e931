#include <dlfcn.h>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/modules.hpp"

namespace mrirecon {
namespace {

constexpr const char* driver_file = "libcuda.so.1";

/// Calls a function of the driver, if that is loaded, and returns whether it succeeded.
template <class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  void* driver = dlopen(driver_file, RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  const bool succeeded = function != nullptr && function(arguments...) == 0;
  dlclose(driver);
  return succeeded;
}

}  // namespace

std::unique_ptr<Device> open_cuda(int ordinal) {
  // The driver is asked for first, so that a machine without one never pays for loading cuFFT.
  if (dlopen(driver_file, RTLD_LAZY) == nullptr) throw Error("no NVIDIA driver is installed");
  void* entry = load_module("cuda", "mrirecon_open_cuda");
  return std::unique_ptr<Device>(reinterpret_cast<Device* (*)(int)>(entry)(ordinal));
}

int count_gpus() {
  if (dlopen(driver_file, RTLD_LAZY) == nullptr) return 0;
  int count = 0;
  call_driver("cuInit", 0U);
  call_driver("cuDeviceGetCount", &count);
  return count;
}

std::optional<int> gpu_holding(const void* memory) {
  // CU_POINTER_ATTRIBUTE_MEMORY_TYPE and _DEVICE_ORDINAL, and CU_MEMORYTYPE_DEVICE. Pinned memory has an ordinal too.
  int attributes[] = {2, 9};
  constexpr unsigned on_device = 2;
  unsigned type = 0;
  int ordinal = 0;
  void* results[] = {&type, &ordinal};
  const bool known =
      call_driver("cuPointerGetAttributes", 2U, attributes, results, reinterpret_cast<std::uintptr_t>(memory));
  return known && type == on_device ? std::optional(ordinal) : std::nullopt;
}

void* current_cuda_context() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

void set_cuda_context(void* context) {
  if (current_cuda_context() != context) call_driver("cuCtxSetCurrent", context);
}

}  // namespace mrirecon
