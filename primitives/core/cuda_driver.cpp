#include <dlfcn.h>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

constexpr const char* driver_file = "libcuda.so.1";

/// Calls a function of the driver, if that is loaded.
template <class Argument>
void call_driver(const char* name, Argument argument) {
  void* driver = dlopen(driver_file, RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  if (void* function = dlsym(driver, name)) reinterpret_cast<int (*)(Argument)>(function)(argument);
  dlclose(driver);
}

}  // namespace

std::unique_ptr<Device> open_cuda(int ordinal) {
  // The driver is asked for first, so that a machine without one never pays for loading cuFFT.
  if (dlopen(driver_file, RTLD_LAZY) == nullptr) throw Error("no NVIDIA driver is installed");
  void* module = dlopen("libmrirecon_cuda.so", RTLD_LAZY);
  void* entry = module == nullptr ? nullptr : dlsym(module, "mrirecon_open_cuda");
  if (entry == nullptr) throw Error("the CUDA module was not built or does not load ({})", dlerror());
  return std::unique_ptr<Device>(reinterpret_cast<Device* (*)(int)>(entry)(ordinal));
}

int count_gpus() {
  if (dlopen(driver_file, RTLD_LAZY) == nullptr) return 0;
  int count = 0;
  call_driver("cuInit", 0U);
  call_driver("cuDeviceGetCount", &count);
  return count;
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
