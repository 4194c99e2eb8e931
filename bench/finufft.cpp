#include "finufft.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>

namespace mrirecon::bench {
namespace {

// The options of every version 2 begin like these.
struct GpuOptions {
  double upsampling;
  int method;
  std::array<char, 1024> rest;
};

struct CpuOptions {
  std::array<int, 6> others;
  int fftw_flags;
  std::array<int, 3> spreading;
  double upsampling;
  std::array<char, 1024> rest;
};

}  // namespace

std::optional<double> finufft_seconds(Device& device, bool adjoint, const Shape& shape, std::span<const KPoint> points,
                                      float accuracy, Buffer<Complex>& images, Buffer<Complex>& samples) {
  const char* path = std::getenv(device.is_cpu() ? "FINUFFT" : "CUFINUFFT");
  if (path == nullptr) return std::nullopt;
  void* library = dlopen(path, RTLD_LAZY);
  if (library == nullptr) throw Error("{}", dlerror());
  const std::string prefix = device.is_cpu() ? "finufftf" : "cufinufftf";
  const auto call = [](void* in, const std::string& name, auto... arguments) {
    void* function = dlsym(in, name.c_str());
    if (function == nullptr) throw Error("{}", dlerror());
    return reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...);
  };
  void* driver = device.is_cpu() ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY);

  Triple<Buffer<float>> radians;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<float> values;
    for (const KPoint& k : points) values.push_back(static_cast<float>(two_pi) * k[axis]);
    radians[axis] = to_device(device, values);
  }
  device.wait();
  const auto seconds_with = [&](void* options) -> double {
    void* plan = nullptr;
    float* const none = nullptr;
    if (call(library, prefix + "_makeplan", adjoint ? 1 : 2, shape.z > 1 ? 3 : 2, &shape.x, adjoint ? 1 : -1,
             static_cast<int>(images.size() / voxels(shape)), accuracy, &plan, options) != 0)
      return INFINITY;
    const auto execute = [&] {
      const int status = call(library, prefix + "_execute", plan, samples.data(), images.data());
      return driver == nullptr ? status : status | call(driver, "cuCtxSynchronize");
    };
    const bool works = call(library, prefix + "_setpts", plan, std::ssize(points), radians.x.data(), radians.y.data(),
                            radians.z.data(), Index{0}, none, none, none) == 0 &&
                       execute() == 0;
    const double seconds = works ? median_seconds(device, execute, 0.2, 3) : INFINITY;
    call(library, prefix + "_destroy", plan);
    return seconds;
  };
  const auto seconds_of = [&](int choice) {
    if (!device.is_cpu()) {
      GpuOptions options{};
      call(library, "cufinufft_default_opts", &options);
      options.method = choice + 1;
      return seconds_with(&options);
    }
    CpuOptions options{};
    call(library, "finufftf_default_opts", &options);
    // The first keeps the defaults. The others are FFTW_MEASURE, with either upsampling.
    if (choice > 0) options.fftw_flags = 0;
    if (choice > 0) options.upsampling = choice == 1 ? 2 : 1.25;
    return seconds_with(&options);
  };
  const std::array times{seconds_of(0), seconds_of(1), seconds_of(2)};
  const auto* best = std::ranges::min_element(times);
  if (std::isinf(*best)) throw Error("{} failed at every setting", path);
  return std::min(*best, seconds_of(static_cast<int>(best - times.begin())));
}

}  // namespace mrirecon::bench
