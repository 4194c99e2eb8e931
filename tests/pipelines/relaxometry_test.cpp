#include <gmock/gmock.h>

#include "recon/fitting/relaxation.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

const std::vector<double> echoes{9, 31, 18, 47, 70, 102, 140, 200};
const std::vector<double> inversions{2600, 60, 190, 420, 800, 1500, 4500};

struct Solved {
  double time;
  double amplitude;
  double cost;
};

/// Least squares for a + b exp(-t / time) at a fixed time, with a = 0 unless `offset`.
Solved fit_amplitudes(const std::vector<double>& times, const std::vector<double>& values, bool offset, double time) {
  const auto count = static_cast<double>(times.size());
  double mean_value = 0;
  double mean_decay = 0;
  for (std::size_t i = 0; i < times.size() && offset; ++i) {
    mean_value += values[i] / count;
    mean_decay += std::exp(-times[i] / time) / count;
  }
  std::array<double, 3> sums{};
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double x = std::exp(-times[i] / time) - mean_decay;
    const double y = values[i] - mean_value;
    sums = {sums[0] + x * x, sums[1] + x * y, sums[2] + y * y};
  }
  const double b = sums[1] / sums[0];
  return {time, offset ? mean_value - b * mean_decay : b, sums[2] - b * sums[1]};
}

/// By ever finer grids of times.
Solved least_squares(const std::vector<double>& times, const std::vector<double>& values, bool offset) {
  Solved best = fit_amplitudes(times, values, offset, 300);
  for (int round = 0; round < 8; ++round) {
    const double centre = best.time;
    for (int i = -10; i <= 10; ++i) {
      const Solved other = fit_amplitudes(times, values, offset, centre * std::exp(0.4 * i * std::pow(0.15, round)));
      if (other.cost < best.cost) best = other;
    }
  }
  return best;
}

class FitTest : public OnDevice {
 protected:
  static constexpr Index size = 4001;

  /// The maps of the images whose samples are `signal(voxel, time)` and normal noise.
  template <class Signal>
  std::vector<float> fit(Relaxation relaxation, const std::vector<double>& times, double noise, const Signal& signal) {
    std::normal_distribution<double> normal;
    ExactVector images;
    for (const double time : times) {
      for (Index voxel = 0; voxel < size; ++voxel)
        images.push_back(signal(voxel, time) + noise * Exact{normal(engine_), normal(engine_)});
    }
    return fit_relaxation(device(), relaxation, times, static_cast<float>(noise), to_device(device(), rounded(images)))
        .to_host();
  }

  static double mean(const std::vector<float>& maps, Index map) {
    return std::accumulate(maps.begin() + map * size, maps.begin() + (map + 1) * size, 0.0) / size;
  }

  static void expect_unbiased_with_true_errors(const std::vector<float>& maps, double truth) {
    EXPECT_NEAR(mean(maps, 0) / truth, 1, 0.01) << truth;
    EXPECT_NEAR(mean(maps, 1), 1, 0.01) << truth;
    double squares = 0;
    for (Index voxel = 0; voxel < size; ++voxel) squares += std::pow(maps[voxel] - truth, 2);
    EXPECT_NEAR(mean(maps, 3) / std::sqrt(squares / size), 1, 0.2) << truth;
  }

  std::mt19937 engine_{5};
  Random random_{6};
};
ON_EVERY_DEVICE(Recon, FitTest);

TEST_P(FitTest, MatchesLeastSquaresInDoublePrecision) {
  for (const bool inverts : {false, true}) {
    const std::vector<double>& times = inverts ? inversions : echoes;
    const auto truths = inverts ? random_.reals(size, 200, 3000) : random_.reals(size, 20, 400);
    const auto gains = random_.reals(size, 2e-4F, 1e-3F);
    const auto errors = random_.reals(size + 4500, -0.02F, 0.02F);
    const auto value = [&](Index voxel, double time) {
      const double left = std::exp(-time / truths[voxel]);
      const double error = errors[voxel + static_cast<Index>(time)];
      return gains[voxel] * (inverts ? 1 - 1.9 * left + error : std::abs(left + error));
    };
    const auto maps = fit(inverts ? Relaxation::recovery : Relaxation::decay, times, 0, [&](Index voxel, double time) {
      return value(voxel, time) * std::polar(1.0, static_cast<double>(voxel));
    });
    for (Index voxel = 0; voxel < size; voxel += 8) {
      std::vector<double> values = times;
      for (double& each : values) each = value(voxel, each);
      const Solved expected = least_squares(times, values, inverts);
      ASSERT_NEAR(maps[voxel] / expected.time, 1, 1e-3) << inverts << " " << voxel;
      ASSERT_NEAR(maps[size + voxel] / expected.amplitude, 1, 1e-3);
      ASSERT_NEAR(maps[2 * size + voxel] / std::sqrt(expected.cost / static_cast<double>(times.size())), 1, 1e-3);
    }
  }
}

TEST_P(FitTest, IsUnbiasedAtAnSnrOf50AndKnowsItsError) {
  // The shortest decay lies in the noise floor for half of its echoes.
  for (const double t2 : {20.0, 60.0, 250.0}) {
    expect_unbiased_with_true_errors(
        fit(Relaxation::decay, echoes, 0.02, [&](Index /*voxel*/, double time) { return std::exp(-time / t2); }), t2);
  }
  // The null of the second falls on a sample. A phase that drifts leaves only the magnitudes to go by.
  for (const double t1 : {250.0, 606.0, 2000.0}) {
    for (const double drift : {0.0, 0.01}) {
      const auto signal = [&](Index /*voxel*/, double time) {
        return (1 - 2 * std::exp(-time / t1)) * std::polar(1.0, 2 + drift * time);
      };
      expect_unbiased_with_true_errors(fit(Relaxation::recovery, inversions, 0.02, signal), t1);
    }
  }
}

TEST_P(FitTest, ThreeInversionsTakeTheirSignsFromThePhaseOrOwnToTheDoubt) {
  const std::vector<double> times{100, 700, 3000};
  const auto truths = random_.reals(size, 700, 1500);
  for (const double drift : {0.1, 0.3, 1.0, -0.8}) {
    const auto maps = fit(Relaxation::recovery, times, 1e-4, [&](Index voxel, double time) {
      const auto contrast = static_cast<double>(std::ranges::find(times, time) - times.begin());
      return (1 - 1.9 * std::exp(-time / truths[voxel])) * std::polar(1.0, drift * contrast * contrast / 2);
    });
    for (Index voxel = 0; voxel < size; ++voxel)
      ASSERT_NEAR(maps[voxel], truths[voxel], 5 + (std::abs(drift) < 0.5 ? 0 : maps[3 * size + voxel])) << drift;
  }
}

TEST_P(FitTest, LookLockerUndoesTheDriveOfTheExcitations) {
  constexpr double t1 = 1200;
  constexpr double driven = 700;
  const auto signal = [](Index /*voxel*/, double time) {
    return driven / t1 - (1 + driven / t1) * std::exp(-time / driven);
  };
  EXPECT_NEAR(fit(Relaxation::recovery, inversions, 0, signal)[0], driven, 0.5);
  const auto maps = fit(Relaxation::look_locker, inversions, 0, signal);
  EXPECT_NEAR(maps[0], t1, 0.5);
  EXPECT_NEAR(maps[size], 1, 1e-3);
}

TEST_P(FitTest, NoiseGivesZeroAndNothingGivesNan) {
  for (const Relaxation relaxation : {Relaxation::decay, Relaxation::recovery, Relaxation::look_locker}) {
    const std::vector<double>& times = relaxation == Relaxation::decay ? echoes : inversions;
    for (const double noise : {0.0, 1.0})
      EXPECT_EQ(fit(relaxation, times, noise, [](Index /*voxel*/, double /*time*/) { return 0.0; }),
                std::vector<float>(4 * size));
    const auto rubbish = random_.reals(size + 4500, -1, 1);
    const auto signal = [&](Index voxel, double time) {
      const std::array<double, 4> kinds{1, time / 200, time == times[1] ? 1.0 : 0.0,
                                        rubbish[voxel + static_cast<Index>(time)]};
      return kinds[std::min<Index>(voxel, 3)];
    };
    for (const float value : fit(relaxation, times, 0, signal)) ASSERT_TRUE(std::isfinite(value) && value >= 0);
  }
}

class RelaxometryTest : public OnDevice {
 protected:
  /// Relative RMS, over tissue.
  double error(const Simulation& simulation, const Options& options) {
    result_ = run(device(), *simulation.scan, options);
    double sum = 0;
    double count = 0;
    for (std::size_t i = 0; i < simulation.relaxation_ms().size(); ++i) {
      if (power(simulation.truth.values[i]) < 0.1) continue;
      sum += std::pow(result_.images[i].re / simulation.relaxation_ms()[i] - 1, 2);
      ++count;
    }
    return std::sqrt(sum / count);
  }

  Protocol protocol_{.matrix = {40, 36, 1}, .coils = 4, .acceleration = 1, .snr = 500, .dwell_us = 1};
  Result result_;
};
ON_EVERY_DEVICE(Recon, RelaxometryTest);

TEST_P(RelaxometryTest, MapsAreInMillisecondsWhetherOrNotLinesAreSkipped) {
  for (const Index acceleration : {1, 2}) {
    protocol_.acceleration = acceleration;
    Protocol inverted = protocol_;
    inverted.inversion_times_ms = inversions;
    const Simulation t1 = simulate(inverted);
    EXPECT_LT(error(t1, {.pipeline = "t1"}), 0.015);
    EXPECT_LT(magnitude_error(result_.companions.at("m0"), t1.truth.values), 0.02);

    Protocol decayed = protocol_;
    decayed.slices = 2;
    decayed.echo_times_ms = {10, 60, 30, 100};
    decayed.decays = true;
    decayed.off_resonance_hz = 20;
    const Simulation t2 = simulate(decayed);
    EXPECT_LT(error(t2, {.pipeline = "t2star"}), 0.03);
    EXPECT_EQ(result_.images.size(), t2.relaxation_ms().size());
    EXPECT_EQ(result_.images[0].re, 0);
  }
}

TEST_P(RelaxometryTest, WarnsOfTimesOutOfOrderAndOfAnEmptyMap) {
  protocol_.echo_times_ms = {10, 40, 90};
  protocol_.decays = true;
  const Simulation simulation = simulate(protocol_);
  error(simulation, {.pipeline = "t2"});
  EXPECT_THAT(result_.journal.warnings, testing::IsEmpty());
  error(simulation, {.pipeline = "t2", .reading = {.echo_times_ms = {90, 40, 10}}});
  EXPECT_TRUE(result_.warned("doubtful map"));
  error(simulation, {.pipeline = "t2", .reading = {.echo_times_ms = {10, 40, 90, 5}}});
  EXPECT_TRUE(result_.warned("surplus times"));
  protocol_.snr = 0.1;
  const Simulation faint = simulate(protocol_);
  EXPECT_TRUE(run(device(), *faint.scan, {.pipeline = "t2"}, {&faint.coil_maps}).warned("empty map"));
}

TEST_P(RelaxometryTest, TheStreaksOfSpokesGetNoTime) {
  protocol_.trajectory = TrajectoryKind::radial;
  protocol_.echo_times_ms = {10, 40, 90};
  protocol_.decays = true;
  const Simulation simulation = simulate(protocol_);
  error(simulation, {.pipeline = "t2"});
  const auto is_fitted = [](Complex value) { return value.re > 0; };
  const auto air = std::ranges::count(simulation.relaxation_ms(), 0.0F);
  EXPECT_LT(std::abs(std::ranges::count_if(result_.images, is_fitted) + air - std::ssize(result_.images)), air / 10);
}

TEST_P(RelaxometryTest, MissingTimesAreRefusedOrSupplied) {
  const auto refused = [&](const Simulation& simulation, const Options& options) {
    return refusal([&] { error(simulation, options); });
  };
  EXPECT_THAT(refused(simulate(protocol_), {.pipeline = "t2"}), HasSubstr("at least 2 echoes"));
  protocol_.inversion_times_ms = {100, 900};
  EXPECT_THAT(refused(simulate(protocol_), {.pipeline = "t1"}), HasSubstr("at least 3 inversion times"));
  protocol_.inversion_times_ms = {100, 900, 4000};
  const Simulation simulation = simulate(protocol_);
  simulation.scan->header.inversion_times_ms.clear();
  EXPECT_THAT(refused(simulation, {.pipeline = "t1"}), HasSubstr("--ti"));
  EXPECT_THAT(refused(simulation, {.pipeline = "t2"}), HasSubstr("--te"));
  const auto with = [](const std::vector<double>& times) {
    return Options{.pipeline = "t1", .reading = {.inversion_times_ms = times}};
  };
  EXPECT_THAT(refused(simulation, with({100, 100, 900})), HasSubstr("3 different inversion times"));
  EXPECT_LT(error(simulation, with({100, 900, 4000})), 0.02);
  EXPECT_FALSE(result_.warned("time units"));
  EXPECT_FALSE(result_.warned("surplus times"));
  error(simulation, with({100, 5, 900, 4000}));
  EXPECT_TRUE(result_.warned("surplus times"));
  error(simulation, with({0.1, 0.9, 4}));
  EXPECT_TRUE(result_.warned("time units"));
  simulation.scan->header.inversion_times_ms = {0.1, 0.9, 4};
  EXPECT_THAT(refused(simulation, {.pipeline = "t1"}), HasSubstr("looks like seconds"));
}

}  // namespace
}  // namespace mrirecon::test
