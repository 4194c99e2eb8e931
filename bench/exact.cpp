// The exact sums, and the whole reconstruction of the exact3d workload with its prior.

#include <omp.h>

#include <complex>

#include "data/phantom.hpp"
#include "data/simulate.hpp"
#include "data/trajectories.hpp"
#include "engine/job.hpp"
#include "harness.hpp"
#include "prepared_scan.hpp"
#include "primitives/exact_sum/exact_sum.hpp"
#include "recon/assembly/assembler.hpp"

namespace mrirecon::bench {
namespace {

/// A CPU takes every 64th sample of exact3d, or it would run for minutes.
Trajectory exact3d_points(const Device& device) {
  const Trajectory all = make_sequence(workloads().at("exact3d")).points;
  Trajectory points;
  for (std::size_t i = 0; i < all.size(); i += device.is_cpu() ? 64 : 1) points.push_back(all[i]);
  return points;
}

/// Against the sum in double precision, over 200 voxels.
double sampled_error(const Shape& shape, const Trajectory& points, const std::vector<Complex>& samples,
                     const std::vector<Complex>& image) {
  double error = 0;
  double total = 0;
#pragma omp parallel for reduction(+ : error, total)
  for (Index i = 0; i < 200; ++i) {
    const Index voxel = i * 2654435761 % voxels(shape);
    std::complex<double> sum;
    for (std::size_t m = 0; m < points.size(); ++m) {
      double turns = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const Index x = position_in(shape, voxel)[axis] - shape[axis] / 2;
        turns += static_cast<double>(x) * points[m][axis];
      }
      sum += std::complex<double>(samples[m].re, samples[m].im) * std::polar(1.0, two_pi * turns);
    }
    error += std::norm(sum - std::complex<double>(image[voxel].re, image[voxel].im));
    total += std::norm(sum);
  }
  return std::sqrt(error / total);
}

void report_rate(benchmark::State& state, Index terms, double seconds) {
  state.counters["Gterms/s"] = 1e-9 * static_cast<double>(terms) / seconds;
}

void adjoint(benchmark::State& state, Device& device, const char* variant, int threads) {
  const int usual_threads = omp_get_max_threads();
  const Shape shape = workloads().at("exact3d").matrix;
  const Trajectory points = exact3d_points(device);
  const auto samples = random_complexes(device, std::ssize(points));
  Buffer<Complex> image(device, voxels(shape));
  device.choices().forced[ExactSum::primitive_name] = variant;
  const auto plan = plan_exact_sum(device, {shape, points, Direction::inverse});
  omp_set_num_threads(threads > 0 ? threads : usual_threads);
  report_rate(state, voxels(shape) * samples.size(),
              measure(state, device, [&] { plan->apply(samples.data(), image.data(), 1); }));
  omp_set_num_threads(usual_threads);
  state.counters["error"] = sampled_error(shape, points, samples.to_host(), image.to_host());
}

/// Q on the doubled grid, with its FFT. The rate counts the half of its terms that symmetry leaves.
void kernel(benchmark::State& state, Device& device, const char* variant) {
  const Shape shape = workloads().at("exact3d").matrix;
  const auto sampling = std::make_shared<Sampling>(Sampling{shape, exact3d_points(device)});
  device.choices().forced[ExactSum::primitive_name] = variant;
  const auto fourier = make_nonuniform_fourier(device, sampling, 1, {1e-4, FourierMethod::exact});
  fourier->prepare();
  const auto toeplitz = plan_toeplitz(device, {shape, fourier->coupling()});
  report_rate(state, 4 * voxels(shape) * sampling->size(), measure(state, device, [&] {
                toeplitz->set_kernel(0, fourier->kernel_maker(toeplitz->grid())(nullptr));
              }));
}

/// The plain loop that the CPU twin is measured against, on one core.
void scalar_loop(benchmark::State& state, Device& device) {
  if (!device.is_cpu()) throw Error("only for the CPU");
  const Shape shape = workloads().at("exact3d").matrix;
  const Trajectory points = exact3d_points(device);
  const auto samples = random_complexes(device, std::ssize(points));
  constexpr Index count = 4096;
  report_rate(state, count * samples.size(), measure(state, device, [&] {
                for (Index i = 0; i < count; ++i) {
                  const Shape at = position_in(shape, i * 2654435761 % voxels(shape));
                  const Triple<float> x{static_cast<float>(at.x - 64), static_cast<float>(at.y - 64),
                                        static_cast<float>(at.z - 64)};
                  Complex sum{0, 0};
                  for (Index m = 0; m < samples.size(); ++m) {
                    Complex wave;
                    sincosf(static_cast<float>(two_pi) * (points[m].x * x.x + points[m].y * x.y + points[m].z * x.z),
                            &wave.im, &wave.re);
                    sum += samples.data()[m] * wave;
                  }
                  benchmark::DoNotOptimize(sum);
                }
              }));
}

/// From samples and prior on the host to the image on the host, planning everything anew, with all 60 iterations.
void whole(benchmark::State& state, Device& device) {
  const Simulation simulation = simulate(device, workloads().at("exact3d"));
  const SideInputs inputs{.anatomy = [](const Geometry& grid, const Shape& /*core*/, Journal& /*journal*/) {
    return make_anatomy(grid.matrix);
  }};
  Journal journal;
  const Job job = plan_job(*simulation.scan, {.iterations = 60, .tolerance = 0}, inputs, journal);
  PreparedScan scan(*simulation.scan, job, inputs, journal);
  measure(state, device, [&] { scan.solve(device); });
  for (const auto& stage : journal.stage_seconds) state.counters[stage.first + "_ms"] = 1000 * stage.second;
}

[[maybe_unused]] const bool exact_added = [] {
  for (const char* variant : {"direct", "separable"}) {
    add(fmt::format("exact-adjoint/{}", variant),
        [=](auto& state, auto& device) { adjoint(state, device, variant, 0); });
    add(fmt::format("exact-q/{}", variant), [=](auto& state, auto& device) { kernel(state, device, variant); });
  }
  add("exact-one-core/direct", [](auto& state, auto& device) { adjoint(state, device, "direct", 1); });
  add("exact-one-core/scalar", scalar_loop);
  add("reconstruction/exact3d", whole);
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench
