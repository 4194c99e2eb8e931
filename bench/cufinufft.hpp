#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "harness.hpp"

namespace mrirecon::bench {

/// The seconds that cuFINUFFT 2.x takes for a transform of all channels, by its best method: type 1 is the adjoint, and
/// type 2 the forward one. The environment variable CUFINUFFT names the user's libcufinufft.so.
inline double cufinufft_seconds(Device& device, int type, const Shape& shape, std::span<const KPoint> points,
                                int channels, float accuracy) {
  const char* path = std::getenv("CUFINUFFT");
  void* library = path != nullptr && !device.is_cpu() ? dlopen(path, RTLD_LAZY) : nullptr;
  if (library == nullptr) throw Error("needs a GPU, and CUFINUFFT set to the path of libcufinufft.so");
  const auto call = [&](const char* name, auto... arguments) {
    return reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(library, name))(arguments...);
  };
  const auto synchronize = reinterpret_cast<int (*)()>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxSynchronize"));

  Triple<Buffer<float>> radians;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<float> values;
    for (const KPoint& k : points) values.push_back(static_cast<float>(two_pi) * k[axis]);
    radians[axis] = to_device(device, values);
  }
  auto images = random_complexes(device, channels * voxels(shape));
  auto samples = random_complexes(device, channels * std::ssize(points));
  device.wait();
  double best = INFINITY;
  for (const int method : {1, 2, 3}) {
    // Every version's options begin like this.
    struct {
      double upsampling;
      int method;
      std::array<char, 1024> rest;
    } options{};
    call("cufinufft_default_opts", &options);
    options.method = method;
    void* plan = nullptr;
    float* const none = nullptr;
    if (call("cufinufftf_makeplan", type, shape.z > 1 ? 3 : 2, &shape.x, type == 1 ? 1 : -1, channels, accuracy, &plan,
             &options) != 0)
      continue;
    const auto execute = [&] {
      return call("cufinufftf_execute", plan, samples.data(), images.data()) | synchronize();
    };
    if (call("cufinufftf_setpts", plan, std::ssize(points), radians.x.data(), radians.y.data(), radians.z.data(), 0,
             none, none, none) == 0 &&
        execute() == 0) {
      best = std::min(best, median_seconds(device, execute, 0.1, 3));
    }
    call("cufinufftf_destroy", plan);
  }
  return best;
}

}  // namespace mrirecon::bench
