// One iteration of a SENSE reconstruction, on the trajectories of the workloads.

#include "data/phantom.hpp"
#include "data/trajectories.hpp"
#include "harness.hpp"
#include "primitives/solvers/cg.hpp"
#include "recon/operators/coils.hpp"

namespace mrirecon::bench {
namespace {

/// One CG iteration: the normal operator and the vector work, with the solve's start and end shared among 30.
void iteration(benchmark::State& state, Device& device, const Protocol& protocol) {
  const int iterations = device.is_cpu() && protocol.matrix.z > 1 ? 2 : 30;
  const Index size = voxels(protocol.matrix);
  const auto maps = to_device(device, make_coil_maps(protocol.matrix, protocol.coils).values);
  const auto sampling = std::make_shared<Sampling>(Sampling{protocol.matrix, make_sequence(protocol).points});
  const auto transform = make_nonuniform_fourier(device, sampling, protocol.coils, {});
  const LinearOperator encoding =
      fourier(transform, protocol.coils, Weighted::yes) * coils(device, protocol.matrix, maps.data(), protocol.coils);
  const auto b = random_complexes(device, size);
  Buffer<Complex> x(device, size);
  ConjugateGradient solver(encoding.normal(), {1, {iterations, 0}, {0.001F}});
  const double seconds = measure(
      state, device, [&] { solver.solve(b.data(), x.data()); }, iterations);
  compare_with_copy(state, device, seconds, maps.bytes() + 12 * b.bytes());
  state.counters["ns_per_voxel"] = 1e9 * seconds / static_cast<double>(size);
}

[[maybe_unused]] const bool sense_added = [] {
  for (const std::string name : {"radial2d", "radial3d"}) {
    const Protocol workload = workloads().at(name);
    add("iteration/" + name, [=](auto& state, auto& device) { iteration(state, device, workload); });
    for (const Index side : {192, 240, 320}) {
      Protocol resized = workload;
      resized.matrix = {side, side, workload.matrix.z > 1 ? side : 1};
      add(fmt::format("iteration/{}-at-{}", name, side),
          [=](auto& state, auto& device) { iteration(state, device, resized); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench
