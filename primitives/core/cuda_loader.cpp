#include <dlfcn.h>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

std::unique_ptr<Device> open_cuda(int ordinal) {
  // The driver is asked for first, so that a machine without one never pays for loading cuFFT.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) throw Error("no NVIDIA driver is installed");
  void* module = dlopen("libmrirecon_cuda.so", RTLD_LAZY);
  void* entry = module == nullptr ? nullptr : dlsym(module, "mrirecon_open_cuda");
  if (entry == nullptr) throw Error("the CUDA module was not built or does not load ({})", dlerror());
  return std::unique_ptr<Device>(reinterpret_cast<Device* (*)(int)>(entry)(ordinal));
}

}  // namespace mrirecon
