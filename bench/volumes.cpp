// Histogram, convolution and sparse product at 256^3. compare_python.py times the same problems in other libraries.

#include "harness.hpp"
#include "primitives/convolution/convolution.hpp"
#include "primitives/histogram/histogram.hpp"

namespace mrirecon::bench {
namespace {

constexpr Shape shape{256, 256, 256};

/// As many points as bins: even over them, or with nine in ten in eight bins.
void histogram(benchmark::State& state, Device& device, bool crowded, bool weighted) {
  const Index size = voxels(shape);
  std::vector<float> coordinates = random_floats(3 * size, 0, 256);
  for (Index i = 0; crowded && i < 3 * size; ++i) {
    if (i / 3 % 10 != 0) coordinates[i] = 127 + coordinates[i] / 128;
  }
  const auto on_device = to_device(device, coordinates);
  const auto* points = reinterpret_cast<const Triple<float>*>(on_device.data());
  const auto weights = to_device(device, random_floats(size));
  Buffer<std::uint32_t> counts(device, size);
  Buffer<double> sums(device, size);
  const auto plan = plan_histogram(device, {shape, {0, 0, 0}, {1, 1, 1}});
  const double seconds = measure(state, device, [&] {
    weighted ? plan->weigh(points, weights.data(), size, sums.data()) : plan->count(points, size, counts.data());
  });
  compare_with_copy(state, device, seconds, size * (weighted ? 24 : 16));
}

void convolution(benchmark::State& state, Device& device, Index side, bool is_complex, bool separable) {
  const std::vector<Complex> factor = random_complexes(*open_cpu(), side).to_host();
  auto spec = Convolution::Spec::separable(shape, is_complex, {factor, factor, factor});
  if (!separable) spec.factors.reset();
  const auto in = to_device(device, random_floats(spec.parts() * voxels(shape)));
  Buffer<float> out(device, in.size());
  const auto plan = plan_convolution(device, spec);
  const double seconds = measure(state, device, [&] { plan->apply(in.data(), out.data()); });
  compare_with_copy(state, device, seconds, 2 * in.bytes());
  if (!separable)
    state.counters["GFLOP/s"] = 2e-9 * static_cast<double>(voxels(spec.kernel) * spec.parts() * in.size()) / seconds;
}

void sparse(benchmark::State& state, Device& device, const std::string& variant) {
  if (!variant.empty()) device.choices().forced[SparseProduct::primitive_name] = variant;
  const CsrMatrix matrix = neighbour_matrix(device, shape);
  const auto x = random_complexes(device, matrix.rows);
  Buffer<Complex> y(device, matrix.rows);
  const auto plan = plan_sparse_product(device, {&matrix});
  const double seconds = measure(state, device, [&] { plan->multiply(x.data(), y.data(), 1, 1, false); });
  compare_with_copy(state, device, seconds, 2 * matrix.values.bytes() + matrix.row_starts.bytes() + 2 * x.bytes());
}

[[maybe_unused]] const bool volumes_added = [] {
  for (const bool first : {false, true}) {
    for (const bool second : {false, true}) {
      add(fmt::format("histogram/{}-{}", first ? "crowded" : "even", second ? "weighted" : "counted"),
          [=](auto& state, auto& device) { histogram(state, device, first, second); });
      for (const Index side : {3, 5, 7}) {
        add(fmt::format("convolution/{}-{}{}", first ? "complex" : "real", side, second ? "-separable" : ""),
            [=](auto& state, auto& device) { convolution(state, device, side, first, second); });
      }
    }
  }
  add("sparse/neighbours", [](auto& state, auto& device) { sparse(state, device, ""); });
  add("sparse/neighbours-cusparse", [](auto& state, auto& device) { sparse(state, device, "cusparse"); });
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench
