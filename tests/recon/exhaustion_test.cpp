// An allocation of ours that fails among the threads must come back as an exception, for a host or a server to outlive
// it. Those inside FFTW and the OpenMP runtime cannot.

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <array>

#include "support/failing_allocations.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;

int failures_survived(const Protocol& protocol, const Options& options) {
  const Simulation simulation = simulate(protocol);
  return fail_each_parallel_allocation([&] { run(*simulation.scan, options); });
}

TEST(Exhaustion, InASimulation) {
  EXPECT_GT(fail_each_parallel_allocation([] { simulate({.matrix = {16, 16, 1}, .coils = 2}); }), 0);
}

TEST(Exhaustion, InSense) {
  for (const TrajectoryKind trajectory : {cartesian, radial}) {
    EXPECT_GT(failures_survived({.trajectory = trajectory, .matrix = {32, 32, 1}, .coils = 4},
                                {.pipeline = "sense", .virtual_coils = 3, .iterations = 2}),
              0);
  }
}

TEST(Exhaustion, InGrappaWithNoiseReplicas) {
  EXPECT_GT(failures_survived({.matrix = {32, 32, 1}, .coils = 4, .calibration_lines = 16},
                              {.pipeline = "grappa", .g_factor = true, .replicas = 2}),
            0);
}

TEST(Exhaustion, InEpi) {
  // With a server's caches, Eigen's blocks outgrow the stack.
  const std::array caches{Eigen::l1CacheSize(), Eigen::l2CacheSize(), Eigen::l3CacheSize()};
  Eigen::setCpuCacheSizes(48 << 10, 2 << 20, 260 << 20);
  EXPECT_GT(failures_survived({.trajectory = epi, .matrix = {128, 8, 1}, .coils = 4, .acceleration = 1}, {}), 0);
  Eigen::setCpuCacheSizes(caches[0], caches[1], caches[2]);
}

}  // namespace
}  // namespace mrirecon::test
