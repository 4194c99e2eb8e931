// The default penalties and their strengths, and coil maps from a centre that is not filled.

#include <gmock/gmock.h>

#include "recon/regularisers/power_spectrum.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using testing::HasSubstr;

class DefaultsTest : public OnDevice {
 protected:
  double error(const Simulation& simulation, const Options& options = {}, const SideInputs& inputs = {}) {
    result_ = run(device(), *simulation.scan, options, inputs);
    return magnitude_error(result_.frame(0), simulation.truth.values);
  }

  Result result_;
};
ON_EVERY_DEVICE(Pipelines, DefaultsTest);

TEST(PowerSpectrum, FindsTheAmplitudeOfARandomImageUnderNoise) {
  std::mt19937 engine(4);
  std::exponential_distribution<double> speckle;
  const Triple<float> weights{1, 0.25F, 0.6F};
  const Sampling sampling{{40, 33, 21}, Random(2).points(40000)};
  for (const double noise : {0.0, 0.1, 3.0}) {
    PowerSpectrum spectrum(weights);
    for (Index i = 0; i < sampling.size(); ++i) {
      double laplacian = 0;
      for (int axis = 0; axis < 3; ++axis)
        laplacian += weights[axis] * (2 - 2 * std::cos(two_pi * sampling.trajectory()[i][axis]));
      spectrum.add(sampling, i, (noise + 7 / (laplacian + laplacian * laplacian)) * speckle(engine), 1);
    }
    EXPECT_NEAR(spectrum.amplitude(noise), 7, 0.5) << noise;
  }
}

TEST_P(DefaultsTest, SenseBeatsTikhonovAtItsBestAndIsNearItsOwnBest) {
  for (const Protocol& protocol :
       {Protocol{.matrix = {72, 80, 1}, .acceleration = 3, .snr = 15, .texture = true},
        Protocol{.matrix = {72, 80, 1}, .acceleration = 4, .snr = 80, .noise_scan = false, .texture = true},
        Protocol{
            .trajectory = radial, .matrix = {72, 72, 1}, .coils = 6, .readouts = 25, .snr = 20, .texture = true}}) {
    const Simulation simulation = simulate(protocol);
    const double usual = error(simulation);
    EXPECT_EQ(result_.choice("regularizer"), "spectrum");
    const float lambda = result_.journal.solves[0].lambda;
    for (const float factor : {0.3F, 1.0F, 3.0F, 10.0F}) {
      EXPECT_LT(usual, error(simulation, {.lambda = 3 * factor * lambda})) << protocol.snr << " " << factor;
      EXPECT_EQ(result_.choice("regularizer"), "l2");
      EXPECT_LT(usual, 1.1 * error(simulation, {.regularizers = {{"spectrum", factor * lambda}}})) << protocol.snr;
    }
  }
}

TEST_P(DefaultsTest, SolversStopWhereTheImageHasSettled) {
  for (const TrajectoryKind kind : {cartesian, radial}) {
    const Simulation simulation = simulate(
        {.trajectory = kind, .matrix = {64, 64, 1}, .coils = 6, .acceleration = 3, .snr = 50, .texture = true});
    for (const char* pipeline : {"sense", "cs"}) {
      const double usual = error(simulation, {.pipeline = pipeline});
      EXPECT_NEAR(error(simulation, {.pipeline = pipeline, .iterations = 150, .tolerance = 0}) / usual, 1, 0.04)
          << pipeline;
    }
  }
}

TEST_P(DefaultsTest, ASpotOfThreeByThreeVoxelsSurvives) {
  const Protocol protocol{
      .trajectory = radial, .matrix = {64, 64, 1}, .coils = 4, .readouts = 40, .snr = 30, .texture = true};
  Simulation spot = simulate(protocol);
  for (Index i = 0; i < voxels(protocol.matrix); ++i)
    spot.truth.values[i] = spot.truth.values[i] * (std::abs(i % 64 - 42) <= 1 && std::abs(i / 64 - 37) <= 1 ? 0.3F : 0);
  edit(*spot.scan, [&](auto& header, auto& trajectory, auto& samples) {
    std::vector<KPoint> points;
    for (std::size_t i = 0; i < trajectory.size(); i += 2) points.push_back({trajectory[i], trajectory[i + 1], 0});
    if (!header.has_any(Flag::noise))
      std::ranges::transform(samples, sample(spot, points), samples.begin(), std::plus<>());
  });
  for (const char* pipeline : {"sense", "cs"}) {
    const std::vector<Complex> with = run(device(), *spot.scan, {.pipeline = pipeline}).images;
    const std::vector<Complex> without = run(device(), *simulate(protocol).scan, {.pipeline = pipeline}).images;
    double seen = 0;
    double added = 0;
    for (std::size_t i = 0; i < with.size(); ++i) {
      if (power(spot.truth.values[i]) > 0) seen += magnitude(with[i]) - magnitude(without[i]);
      added += magnitude(spot.truth.values[i]);
    }
    EXPECT_GT(seen / added, 0.8) << pipeline;
  }
}

TEST_P(DefaultsTest, ThickPartitionsAreNotSmoothedAsIfTheyWereThin) {
  const Simulation simulation = simulate({.matrix = {40, 40, 10}, .coils = 2, .acceleration = 1, .snr = 12});
  const SideInputs maps{&simulation.coil_maps};
  const Options strong{.pipeline = "sense", .regularizers = {{"spectrum", 0.02F}}};
  const double as_cubes = error(simulation, strong, maps);
  EncodingSpace& space = simulation.scan->header.encodings[0];
  space.encoded.fov_mm.z = space.recon.fov_mm.z *= 4;
  EXPECT_LT(error(simulation, strong, maps), 0.9 * as_cubes);
}

TEST_P(DefaultsTest, AFewCalibrationLinesGiveMapsNearlyAsGoodAsTheTrueOnes) {
  for (const Protocol& protocol :
       {Protocol{.matrix = {60, 75, 1}, .acceleration = 3, .calibration_lines = 4, .texture = true},
        Protocol{.matrix = {44, 64, 1}, .coils = 6, .acceleration = 3, .calibration_lines = 5, .texture = true}}) {
    const Simulation simulation = simulate(protocol);
    const double known = error(simulation, {}, {&simulation.coil_maps});
    EXPECT_LT(error(simulation), 1.3 * known) << protocol.calibration_lines;
    EXPECT_EQ(result_.choice("calibration_completed_by"), "nlinv");
  }
}

TEST_P(DefaultsTest, ARandomPlaneNeedsNoCalibrationLines) {
  const Simulation simulation = simulate({.matrix = {6, 28, 30}, .coils = 6, .acceleration = 1, .texture = true});
  Random random(8);
  remove_readouts(*simulation.scan, [&](const AcquisitionHeader& readout) {
    const bool is_middle = std::abs(readout.counters.line - 14) <= 1 && std::abs(readout.counters.partition - 15) <= 1;
    return !readout.has_any(Flag::noise) && !is_middle && random.integer(0, 1) == 0;
  });
  const double known = error(simulation, {}, {&simulation.coil_maps});
  EXPECT_LT(error(simulation), known + 0.03);
  EXPECT_EQ(result_.choice("calibration_completed_by"), "nlinv");
}

TEST(SparseCentre, IsRefusedWhereAFoldedImageWouldFitAsWell) {
  for (const Index lines : {0, 2}) {
    const Simulation simulation = simulate({.matrix = {48, 60, 1}, .acceleration = 3, .calibration_lines = lines});
    EXPECT_THAT(refusal([&] { run(*simulation.scan); }), HasSubstr("too few neighbouring lines")) << lines;
  }
}

TEST(SparseCentre, IsRefusedWhereTheObjectMayFoldOver) {
  // Every second line of a scan is one of half its field of view.
  const Simulation simulation = simulate({.matrix = {48, 120, 1}, .acceleration = 1});
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) {
    const Index ky = readout.counters.line - 60;
    return !readout.has_any(Flag::noise) && (ky % 2 != 0 || (ky % 4 != 0 && std::abs(ky) > 4));
  });
  for (AcquisitionHeader& readout : simulation.scan->index) readout.counters.line /= 2;
  EncodingSpace& space = simulation.scan->header.encodings[0];
  space.centre_line = 30;
  space.encoded.matrix.y = space.recon.matrix.y = 60;
  EXPECT_THAT(refusal([&] { run(*simulation.scan); }), HasSubstr("may fold over"));
}

TEST_P(DefaultsTest, AnEchoOffTheCentreLeavesTheStrengthAsItIs) {
  const Simulation simulation = simulate({.matrix = {96, 64, 1}, .acceleration = 3, .snr = 20, .texture = true});
  error(simulation);
  const float centred = result_.journal.solves[0].lambda;
  edit(*simulation.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    for (auto channel = samples.begin(); channel != samples.end(); channel += header.samples)
      std::rotate(channel, channel + 30, channel + header.samples);
  });
  error(simulation);
  EXPECT_NEAR(result_.journal.solves[0].lambda / centred, 1, 0.1);
}

TEST_P(DefaultsTest, ALongSeriesStartsFromItsMean) {
  const Simulation simulation =
      simulate({.trajectory = radial, .matrix = {32, 32, 1}, .coils = 3, .readouts = 5, .repetitions = 30});
  const Options few{.regularizers = {{"temporal-tv"}}, .iterations = 4};
  const SideInputs maps{&simulation.coil_maps};
  const double from_mean = error(simulation, few, maps);
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) { return readout.counters.repetition >= 20; });
  EXPECT_LT(from_mean, 0.5 * error(simulation, few, maps));
}

TEST(Noise, OfOneChannelIsToldFromTheEdgesOfTheObject) {
  for (const TrajectoryKind kind : {cartesian, radial}) {
    Protocol protocol{.trajectory = kind, .matrix = {96, 96, 1}, .coils = 1, .acceleration = 1, .snr = 100};
    const float measured = run(*simulate(protocol).scan, {.pipeline = "sense"}).journal.solves[0].lambda;
    protocol.noise_scan = false;
    EXPECT_NEAR(run(*simulate(protocol).scan, {.pipeline = "sense"}).journal.solves[0].lambda / measured, 1, 0.4);
  }
}

TEST(Noise, ThatIsWhiteAlreadyDoesNotShadeTheImage) {
  Protocol protocol{.matrix = {48, 48, 1}, .acceleration = 1, .snr = 1e5};
  const Simulation simulation = simulate(protocol);
  Index kept = 0;
  remove_readouts(*simulation.scan,
                  [&](const AcquisitionHeader& readout) { return readout.has_any(Flag::noise) && kept++ > 0; });
  EXPECT_LT(magnitude_error(run(*simulation.scan).images, simulation.truth.values), 0.004);
}

}  // namespace
}  // namespace mrirecon::test
