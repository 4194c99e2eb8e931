#include "recon/assembly/empty_directions.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using testing::DoubleNear;
using testing::Optional;

constexpr double golden_degrees = 180 / std::numbers::phi;

struct Stars {
  Index spokes;
  double step_degrees;
  /// Where a spoke starts, in cycles per voxel.
  double start = -0.5;
  /// Of every spoke, along x.
  double shift = 0;
  Index partitions = 1;
  Index partitions_kept = partitions;

  [[nodiscard]] std::optional<double> empty() const {
    Trajectory points;
    for (Index z = -(partitions / 2); z < partitions_kept - partitions / 2; ++z) {
      for (Index spoke = 0; spoke < spokes; ++spoke) {
        const Complex way = phasor(static_cast<double>(spoke) * step_degrees / 360);
        for (int i = 0; i < 256; ++i) {
          const Complex k = way * static_cast<float>(start + (0.5 - start) * i / 256);
          points.push_back({k.re + static_cast<float>(shift), k.im, static_cast<float>(z) / partitions});
        }
      }
    }
    return empty_directions({{128, 128, partitions}, points});
  }
};

TEST(EmptyDirections, WholeSetsOfSpokesHaveNone) {
  for (const Index spokes : {5, 6, 7, 8, 9, 12, 13, 14, 21, 22, 34, 50, 89, 200, 987, 2584}) {
    for (const double shift : {0.0, 1.0 / 128}) {
      for (const double step : {golden_degrees, 180.0 / spokes}) {
        for (const double start : {-0.5, -0.25})
          EXPECT_EQ((Stars{spokes, step, start, shift}.empty()), std::nullopt) << spokes << " by " << step;
      }
      EXPECT_EQ((Stars{2 * spokes, 180.0 / spokes, 0, shift}.empty()), std::nullopt) << spokes << " outward";
    }
  }
  for (const Index partitions : {2, 3, 4, 5, 8, 16, 33, 128}) {
    for (const Index spokes : {8, 100})
      EXPECT_EQ((Stars{spokes, golden_degrees, -0.5, 0, partitions}.empty()), std::nullopt) << partitions;
  }
}

TEST(EmptyDirections, SpokesCutShortLeaveTheirWedge) {
  for (const Index spokes : {163, 150, 120, 90, 60, 10}) {
    for (const Index partitions : {1, 2, 16})
      EXPECT_THAT((Stars{spokes, 1, -0.5, 0, partitions}.empty()), Optional(DoubleNear(181 - spokes, 3))) << spokes;
  }
  EXPECT_THAT((Stars{200, 1, 0}.empty()), Optional(DoubleNear(161, 3)));
}

TEST(EmptyDirections, AVeryEarlyEchoNeedsSpokesAllRound) {
  EXPECT_THAT((Stars{180, 1, -0.125}.empty()), Optional(DoubleNear(181, 3)));
  EXPECT_EQ((Stars{360, 1, -0.125}.empty()), std::nullopt);
}

TEST(EmptyDirections, InterleavesCutShortLeaveTheirWedge) {
  const auto empty = [](int interleaves, int kept, int acceleration) {
    Trajectory points;
    for (int arm = 0; arm < kept; arm += acceleration) {
      for (int i = 0; i < 30000 / interleaves; ++i) {
        const double out = std::sqrt(i * interleaves / 30000.0);
        const Complex k = phasor((64 * out + arm) / interleaves) * static_cast<float>(out / 2);
        points.push_back({k.re, k.im, 0});
      }
    }
    return empty_directions({{128, 128, 1}, points});
  };
  for (const int interleaves : {1, 2, 3, 4, 6, 7, 8, 16, 48}) {
    for (const int acceleration : {1, 2, 3})
      EXPECT_EQ(empty(interleaves, interleaves, acceleration), std::nullopt) << interleaves << " by " << acceleration;
  }
  for (const int kept : {42, 36, 24, 12, 4})
    EXPECT_THAT(empty(48, kept, 1), Optional(DoubleNear((49 - kept) * 7.5, 3))) << kept;
}

TEST(EmptyDirections, ParallelLinesHaveNoneButBladesCutShortDo) {
  const auto empty = [](Index matrix, Index lines, Index acceleration, int blades) {
    Trajectory points;
    for (int blade = 0; blade < blades; ++blade) {
      for (Index y = -lines / 2; y < lines / 2; y += acceleration) {
        for (Index x = -matrix / 2; x < matrix / 2; ++x) {
          const Complex k =
              phasor(blade / 26.0) * Complex{static_cast<float>(x) / matrix, static_cast<float>(y) / matrix};
          points.push_back({k.re, k.im, 0});
        }
      }
    }
    return empty_directions({{matrix, matrix, 1}, points});
  };
  for (Index matrix = 32; matrix <= 512; matrix += 2) {
    for (const Index acceleration : {1, 2, 3, 4})
      EXPECT_EQ(empty(matrix, matrix, acceleration, 1), std::nullopt) << matrix << " by " << acceleration;
  }
  EXPECT_EQ(empty(256, 32, 1, 13), std::nullopt);
  for (int blades = 3; blades <= 10; ++blades)
    EXPECT_THAT(empty(256, 32, 1, blades), Optional(testing::Gt(15))) << blades;
}

TEST(EmptyDirections, AStackMayBeSixEighthsButMustPassItsCentre) {
  EXPECT_EQ((Stars{50, golden_degrees, -0.5, 0, 32, 24}.empty()), std::nullopt);
  EXPECT_THAT((Stars{50, golden_degrees, -0.5, 0, 32, 15}.empty()), Optional(testing::Gt(170)));
}

TEST(EmptyDirections, WholeSimulatedScansRaiseNoWarning) {
  for (const TrajectoryKind kind : {radial, spiral}) {
    for (const Shape& matrix : {Shape{64, 48, 1}, Shape{24, 24, 24}, Shape{32, 32, 5}}) {
      for (const Index acceleration : {1, 4}) {
        const Simulation simulation =
            simulate({.trajectory = kind, .matrix = matrix, .coils = 1, .acceleration = acceleration});
        EXPECT_FALSE(run(*simulation.scan, {.pipeline = "direct"}).warned("empty directions"));
      }
    }
  }
}

TEST(EmptyDirections, ARadialScanThatLacksSomeIsWarnedOf) {
  for (const Shape& matrix : {Shape{64, 64, 1}, Shape{24, 24, 24}}) {
    const Simulation simulation =
        simulate({.trajectory = radial, .matrix = matrix, .coils = 2, .acceleration = 1, .repetitions = 2});
    edit(*simulation.scan, [](auto& header, const auto& trajectory, auto& /*samples*/) {
      // The spokes within about 25 degrees of the last axis.
      if (!trajectory.empty() && std::abs(trajectory[header.trajectory_columns - 1]) > 0.45F)
        header.flags = bit(Flag::dummy);
    });
    for (const char* pipeline : {"direct", "sense", "cs"}) {
      const Result result = run(*simulation.scan, {.pipeline = pipeline, .iterations = 2});
      EXPECT_TRUE(result.warned("empty directions")) << pipeline << " of " << matrix.z;
    }
    const Options coupled{.regularizers = {{"llr"}}, .iterations = 2};
    EXPECT_FALSE(run(*simulation.scan, coupled).warned("empty directions"));
  }
}

}  // namespace
}  // namespace mrirecon::test
