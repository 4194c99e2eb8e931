// The proximal steps of compressed sensing, and the fits of relaxation times.

#include "harness.hpp"
#include "primitives/shrinkage/shrinkage.hpp"
#include "recon/fitting/relaxation.hpp"

namespace mrirecon::bench {
namespace {

void shrink(benchmark::State& state, Device& device, Shrinkage& shrinkage, Index size) {
  const auto in = random_complexes(device, size);
  const auto threshold = to_device(device, std::vector{0.1F});
  Buffer<Complex> out(device, size);
  const double seconds = measure(state, device, [&] { shrinkage.apply(in.data(), {threshold.data()}, out.data()); });
  compare_with_copy(state, device, seconds, 2 * in.bytes());
}

/// Every voxel of 256^3 is tissue, at an SNR of 50. The CPU takes a sixteenth of them.
void fit(benchmark::State& state, Device& device, Relaxation relaxation) {
  const bool decays = relaxation == Relaxation::decay;
  const Index size = (device.is_cpu() ? 16 : 256) * Index{256} * 256;
  const std::vector<float> truths = decays ? random_floats(size, 30, 150) : random_floats(size, 400, 1800);
  std::vector<Complex> images = random_complexes(*open_cpu(), 8 * size).to_host();
  std::vector<double> times_ms;
  for (Index i = 0; i < 8; ++i) times_ms.push_back(decays ? 15 * (i + 1) : 50 + 70 * i * i);
  for (Index i = 0; i < 8 * size; ++i) {
    const auto left = static_cast<float>(std::exp(-times_ms[i / size] / truths[i % size]));
    images[i] = images[i] * (0.02F * std::sqrt(3.0F)) + Complex{decays ? left : 1 - 2 * left, 0};
  }
  const auto held = to_device(device, images);
  const double seconds = measure(state, device, [&] { fit_relaxation(device, relaxation, times_ms, 0.02F, held); });
  state.counters["Mvoxels/s"] = 1e-6 * static_cast<double>(size) / seconds;
}

[[maybe_unused]] const bool sparsity_added = [] {
  for (const Shape shape : {Shape{256, 256, 1}, {256, 256, 256}}) {
    const int axes = shape.z > 1 ? 3 : 2;
    add(fmt::format("shrinkage/wavelet-{}d", axes), [=](auto& state, auto& device) {
      shrink(state, device, *plan_wavelet_shrinkage(device, {shape, 1}), voxels(shape));
    });
    add(fmt::format("shrinkage/tv-{}d", axes), [=](auto& state, auto& device) {
      shrink(state, device, *plan_variation_shrinkage(device, {shape, 1, 10}), voxels(shape));
    });
  }
  add("shrinkage/llr-2d", [](auto& state, auto& device) {
    const Shape shape{256, 256, 1};
    shrink(state, device, *plan_low_rank_shrinkage(device, {shape, 16, {8, 8, 1}}), 16 * voxels(shape));
  });
  add("fit/t2", [](auto& state, auto& device) { fit(state, device, Relaxation::decay); });
  add("fit/t1", [](auto& state, auto& device) { fit(state, device, Relaxation::recovery); });
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench
