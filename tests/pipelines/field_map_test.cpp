#include <gmock/gmock.h>

#include "recon/fitting/unwrap.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

TEST(Unwrap, RecoversSteepPhasesAroundAHoleAndCentresEachRegion) {
  Random random(2);
  for (const Shape shape : {Shape{37, 23, 1}, {15, 12, 9}}) {
    const std::vector<float> slopes = random.reals(3, -0.3F, 0.3F);
    std::vector<Complex> image = random.complexes(voxels(shape));
    const auto truth = [&](const Shape& at) {
      return slopes[0] * (static_cast<double>(at.x) - static_cast<double>(shape.x - 3) / 2) +
             slopes[1] * (static_cast<double>(at.y) - static_cast<double>(shape.y - 1) / 2) +
             slopes[2] * (static_cast<double>(at.z) - static_cast<double>(shape.z - 1) / 2);
    };
    const auto is_noise = [](const Shape& at) { return std::abs(at.x - 6) < 2 && std::abs(at.y - 6) < 3; };
    for (Index i = 0; i < voxels(shape); ++i) {
      const Shape at = position_in(shape, i);
      image[i] = at.x == shape.x - 2   ? Complex{0, 0}
                 : at.x == shape.x - 1 ? phasor(0.2)
                 : is_noise(at)        ? image[i] * 0.005F
                                       : phasor(truth(at));
    }
    const std::vector<float> phase = unwrap_phase(image, shape);
    for (Index i = 0; i < voxels(shape); ++i) {
      const Shape at = position_in(shape, i);
      ASSERT_EQ(std::isnan(phase[i]), at.x == shape.x - 2);
      if (at.x == shape.x - 2 || is_noise(at)) continue;
      ASSERT_NEAR(phase[i], at.x == shape.x - 1 ? 0.2 : truth(at), 1e-4);
    }
  }
}

class FieldMapTest : public OnDevice {
 protected:
  /// RMS, in Hz, over tissue.
  double error(const Simulation& simulation, Options options = {}, float sign = 1) {
    options.pipeline = "fieldmap";
    result_ = run(device(), *simulation.scan, options);
    double sum = 0;
    double count = 0;
    for (std::size_t i = 0; i < simulation.off_resonance_hz.size(); ++i) {
      if (power(simulation.truth.values[i]) < 0.1) continue;
      sum += std::pow(result_.images[i].re - sign * simulation.off_resonance_hz[i], 2);
      ++count;
    }
    return std::sqrt(sum / count);
  }

  Result result_;
};
ON_EVERY_DEVICE(Recon, FieldMapTest);

TEST_P(FieldMapTest, IsUnwrappedFromTwoOrMoreEchoesAndReachesPastTheObject) {
  for (const std::vector<double>& times : {std::vector{3.0, 8.0}, {9.0, 2.0, 4.5, 14.0}}) {
    for (const Index depth : {1, 14}) {
      const Simulation simulation = simulate({.matrix = {48, 44, depth},
                                              .coils = 4,
                                              .acceleration = depth == 1 ? 2 : 1,
                                              .dwell_us = 1,
                                              .off_resonance_hz = 250,
                                              .echo_times_ms = times});
      EXPECT_LT(error(simulation), 2.5) << times.size() << " " << depth;
      ASSERT_EQ(result_.images.size(), simulation.off_resonance_hz.size());
      // Just outside the scalp.
      const Index outside = flat_index({48, 44, depth}, 44, 22, depth / 2);
      EXPECT_NEAR(result_.images[outside].re, simulation.off_resonance_hz[outside], 40);
    }
  }
}

TEST_P(FieldMapTest, IsNotMisledByALateGradientDecayedEchoesOrAnEmptySlice) {
  Protocol protocol{.matrix = {32, 32, 1},
                    .coils = 2,
                    .acceleration = 1,
                    .dwell_us = 1,
                    .off_resonance_hz = 80,
                    .echo_times_ms = {3, 5, 7}};
  const Simulation bipolar = simulate(protocol);
  edit(*bipolar.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    if (header.counters.contrast != 1) return;
    // Mirrored, this echo lies two cycles off.
    for (auto line = samples.begin(); line != samples.end(); line += 64) std::reverse(line, line + 64);
    header.flags |= bit(Flag::reversed);
    header.centre_sample = 35;
  });
  EXPECT_LT(error(bipolar), 2.5);

  protocol.echo_times_ms = {3, 6, 40, 42};
  const Simulation decayed = simulate(protocol);
  Random random(4);
  const auto blank_from = [&](int contrast) {
    edit(*decayed.scan, [&](auto& header, auto& /*trajectory*/, auto& samples) {
      if (header.counters.contrast >= contrast) samples = random.complexes(std::ssize(samples));
    });
  };
  blank_from(2);
  EXPECT_LT(error(decayed), 15);
  blank_from(0);
  error(decayed);
  EXPECT_EQ(exact(result_.images), ExactVector(1024));
}

TEST_P(FieldMapTest, SmoothingFollowsTheNoise) {
  const Simulation simulation = simulate({.matrix = {96, 96, 1},
                                          .coils = 4,
                                          .acceleration = 1,
                                          .snr = 12,
                                          .dwell_us = 1,
                                          .off_resonance_hz = 80,
                                          .echo_times_ms = {3, 5}});
  EXPECT_LT(error(simulation), 0.4 * error(simulation, {.own = {{"smoothing", 0.0}}}));
}

TEST_P(FieldMapTest, HasAFrameForEachRepetitionAndFollowsTheSigns) {
  const Simulation simulation = simulate({.matrix = {32, 32, 1},
                                          .coils = 2,
                                          .acceleration = 1,
                                          .slices = 3,
                                          .repetitions = 2,
                                          .dwell_us = 1,
                                          .off_resonance_hz = 80,
                                          .echo_times_ms = {3, 6}});
  EXPECT_LT(error(simulation, {.reading = {.field_sign = 1}}, -1), 2.5);
  EXPECT_EQ(result_.images.size(), 2 * simulation.off_resonance_hz.size());
  EXPECT_LT(magnitude_error(std::span(result_.companions.at("magnitude")).first(3 * 32 * 32), simulation.truth.values),
            0.05);
  simulation.scan->header.echo_times_ms.pop_back();
  EXPECT_THAT(refusal([&] { error(simulation); }), HasSubstr("--te"));
  EXPECT_LT(error(simulation, {.reading = {.echo_times_ms = {3, 6}}}), 2.5);
  EXPECT_THAT(refusal([&] {
                error(simulation, {.reading = {.echo_times_ms = {3, 3}}});
              }),
              HasSubstr("different echo times"));
  EXPECT_THAT(refusal([&] { error(simulate({.matrix = {16, 16, 1}})); }), HasSubstr("2 echoes"));
}

}  // namespace
}  // namespace mrirecon::test
