#include <gmock/gmock.h>

#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class TrajectoryReading : public testing::TestWithParam<Index> {
 protected:
  /// A fresh scan whose stored points (kx, ky) are replaced by `columns(kx, ky, partition)`.
  template <class Columns>
  [[nodiscard]] Simulation rewritten(const Columns& columns) const {
    Simulation simulation = simulate(protocol_);
    edit(*simulation.scan, [&](auto& header, auto& trajectory, auto& /*samples*/) {
      std::vector<float> changed;
      for (std::size_t i = 0; i < trajectory.size(); i += 2) {
        const std::vector<float> point =
            columns(trajectory[i], trajectory[i + 1], static_cast<float>(header.counters.partition));
        changed.insert(changed.end(), point.begin(), point.end());
        header.trajectory_columns = point.size();
      }
      trajectory = changed;
    });
    return simulation;
  }

  [[nodiscard]] Simulation scaled(float factor) const {
    return rewritten([=](float x, float y, float /*partition*/) { return std::vector{x * factor, y * factor}; });
  }

  Result expect_same_image(const Simulation& simulation, const ReadingOptions& reading = {}) const {
    Result result = run(*simulation.scan, {.pipeline = "direct", .reading = reading});
    EXPECT_LT(relative_error(result.images, exact(run(*simulate(protocol_).scan, {.pipeline = "direct"}).images)),
              1e-3);
    return result;
  }

  Protocol protocol_{.trajectory = TrajectoryKind::spiral, .matrix = {24, 24, GetParam()}, .coils = 1, .snr = 0};
};
INSTANTIATE_TEST_SUITE_P(Partitions, TrajectoryReading, testing::Values(1, 6));

TEST_P(TrajectoryReading, InfersAndReportsEveryUnit) {
  const std::map<std::string, double> factors{
      {"cycles/voxel", 1}, {"cycles/fov", 24}, {"1/m", 100}, {"rad/m", 100 * two_pi}, {"rad/voxel", two_pi}};
  for (const auto& entry : factors) {
    EXPECT_EQ(expect_same_image(scaled(static_cast<float>(entry.second))).choice("trajectory_units"), entry.first);
  }
}

TEST_P(TrajectoryReading, AsksWhereUnitsAreAmbiguousOrUnknown) {
  EXPECT_THAT(refusal([&] { run(*scaled(5000).scan); }), HasSubstr("--trajectory-units"));
  protocol_.fov_mm = 990;
  EXPECT_THAT(refusal([&] { run(*scaled(24).scan); }), HasSubstr("--trajectory-units"));
  expect_same_image(scaled(24), {.trajectory_units = TrajectoryUnits::cycles_per_fov});
}

TEST_P(TrajectoryReading, WarnsWhereTheReachIsOff) { EXPECT_TRUE(run(*scaled(0.8F).scan).warned("trajectory units")); }

TEST_P(TrajectoryReading, IgnoresAThirdColumnOfWeightsOrZeros) {
  expect_same_image(rewritten([](float x, float y, float /*partition*/) {
    return std::vector{x, y, std::hypot(x, y)};
  }));
  expect_same_image(rewritten([](float x, float y, float /*partition*/) { return std::vector{x, y, 0.0F, 3.0F}; }));
}

TEST_P(TrajectoryReading, TakesKzFromTheThirdColumnInAnyUnits) {
  for (const float cycle : {1.0F / 6, 1.0F}) {
    const Simulation simulation = rewritten([=](float x, float y, float partition) {
      return std::vector{x, y, (partition - 3) * cycle};
    });
    for (AcquisitionHeader& header : simulation.scan->index) header.counters.partition = 0;
    EXPECT_EQ(expect_same_image(simulation).choice("trajectory_columns"), GetParam() > 1 ? "xyz" : "xy");
  }
}

TEST_P(TrajectoryReading, AnOptionOverridesTheColumns) {
  const Simulation simulation = rewritten([](float x, float y, float /*partition*/) { return std::vector{x, y, x}; });
  expect_same_image(simulation, {.trajectory_columns = TrajectoryColumns::kx_ky});
  if (GetParam() == 1) {
    EXPECT_THAT(refusal([&] { run(*simulation.scan); }), HasSubstr("--trajectory-columns xy"));
  }
  EXPECT_THAT(refusal([&] { run(*scaled(1).scan, {.reading = {.trajectory_columns = TrajectoryColumns::kx_ky_kz}}); }),
              HasSubstr("stores 2"));
}

TEST_P(TrajectoryReading, BelievesACurvedTrajectoryOverAHeaderThatSaysCartesian) {
  const Simulation simulation = scaled(1);
  simulation.scan->header.encodings[0].trajectory = "cartesian";
  expect_same_image(simulation);
}

TEST_P(TrajectoryReading, KeepsARoundTrajectoryRoundWhereTheHeaderCountsSpokes) {
  const Simulation simulation = scaled(1);
  simulation.scan->header.encodings[0].encoded.matrix.y = 37;
  EXPECT_TRUE(expect_same_image(simulation).warned("oval"));
}

TEST_P(TrajectoryReading, RoundingNoiseIsNoKz) {
  const Simulation simulation = rewritten([](float x, float y, float /*partition*/) {
    return std::vector{x, y, 1e-6F * x};
  });
  if (GetParam() == 1) simulation.scan->header.encodings[0].encoded.matrix.z = 2;
  expect_same_image(simulation);
}

TEST_P(TrajectoryReading, RefusesCoordinatesThatAreNotFinite) {
  const Simulation simulation = scaled(1);
  simulation.scan->trajectories[1][6] = NAN;
  EXPECT_THAT(refusal([&] { run(*simulation.scan); }), HasSubstr("not finite"));
}

}  // namespace
}  // namespace mrirecon::test
