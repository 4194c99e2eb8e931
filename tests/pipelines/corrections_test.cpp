// Partial Fourier, gradient delays, eddy currents, objects that fold over, and defaults for scans that are hard to
// unfold.

#include <gmock/gmock.h>

#include "data/phantom.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

class CorrectionTest : public OnDevice {
 protected:
  double error(const Simulation& simulation, const Options& options) {
    return magnitude_error(run(device(), *simulation.scan, options).images, simulation.truth.values);
  }
};
ON_EVERY_DEVICE(Recon, CorrectionTest);

TEST_P(CorrectionTest, PartialFourierIsRestoredAlongEachAxisAndInEachPipeline) {
  for (const std::string pipeline : {"direct", "sense", "grappa"}) {
    for (const int axis : {0, 1, 2}) {
      const Simulation simulation = simulate({.matrix = {axis == 2 ? 20 : 48, 49, axis == 2 ? 40 : 1},
                                              .coils = 6,
                                              .acceleration = pipeline == "direct" ? 1 : 2,
                                              .snr = 0});
      remove_readouts(*simulation.scan, [&](const AcquisitionHeader& readout) {
        return axis == 1 ? readout.counters.line > 34 : axis == 2 && readout.counters.partition < 10;
      });
      for (AcquisitionHeader& readout : simulation.scan->index) readout.discard_pre = axis == 0 ? 28 : 0;
      Options restored{.pipeline = pipeline};
      // The default penalty would itself fill in a little, and damp a little.
      if (pipeline == "sense") restored.regularizers = {{"l2"}};
      Options zero_filled = restored;
      zero_filled.partial_fourier = PartialFourierMethod::zero;
      EXPECT_LT(error(simulation, restored), 0.5 * error(simulation, zero_filled)) << pipeline << axis;
    }
  }
}

TEST_P(CorrectionTest, AScanThatStopsBeforeTheCentreIsNotPassedOffAsPartialFourier) {
  const Simulation simulation = simulate({.matrix = {32, 48, 1}, .coils = 2, .acceleration = 1, .snr = 0});
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) { return readout.counters.line > 20; });
  EXPECT_TRUE(run(device(), *simulation.scan).warned("partial fourier"));
}

TEST_P(CorrectionTest, TwoSetsOfMapsUnfoldAnObjectLargerThanTheFieldOfView) {
  // A field of view of 48 voxels along y, of the phantom's 64.
  const Simulation simulation = simulate({.matrix = {56, 64, 1}, .coils = 10, .acceleration = 1, .snr = 0});
  MemorySource scan;
  scan.header = simulation.scan->header;
  EncodingSpace& space = scan.header.encodings[0];
  space.encoded.matrix.y = space.recon.matrix.y = 48;
  space.encoded.fov_mm.y = space.recon.fov_mm.y = 180;
  space.centre_line = 24;
  for (int line = 0; line < 48; ++line) {
    std::vector<KPoint> points;
    for (int i = -56; i < 56; ++i)
      points.push_back({static_cast<float>(i) / 112, static_cast<float>(line - 24) / 48, 0});
    scan.append(simulation.scan->index[line], {}, sample(simulation, points));
  }
  const std::vector<Complex> folded = run(scan).images;
  remove_readouts(scan, [](const AcquisitionHeader& readout) {
    return readout.counters.line % 2 == 1 && std::abs(readout.counters.line - 24) > 10;
  });
  const Result two = run(device(), scan);
  const Result one = run(device(), scan, {.map_sets = 1});
  EXPECT_EQ(std::get<Index>(two.journal.choices.at("map_sets")), 2);
  EXPECT_LT(magnitude_error(two.images, folded), 0.02);
  EXPECT_GT(magnitude_error(one.images, folded), 0.06);
  EXPECT_TRUE(one.warned("fold-over"));
}

TEST_P(CorrectionTest, TwoSetsDoNoHarmToAVolumeThatFitsAndAreNotChosenForIt) {
  const Simulation simulation = simulate({.matrix = {20, 40, 35}, .coils = 8, .calibration_lines = 16, .snr = 0});
  EXPECT_LT(error(simulation, {.map_sets = 2}), 1.5 * error(simulation, {.map_sets = 1}) + 0.01);
  for (const Shape matrix : {Shape{64, 64, 1}, {24, 48, 40}}) {
    EXPECT_EQ(std::get<Index>(run(device(), *simulate({.matrix = matrix}).scan).journal.choices.at("map_sets")), 1);
  }
}

TEST(Defaults, LambdaSparesAnUndersampledCentre) {
  const Simulation simulation =
      simulate({.matrix = {48, 48, 1}, .coils = 6, .acceleration = 3, .calibration_lines = 0, .snr = 60});
  const auto error = [&](std::optional<float> lambda) {
    return magnitude_error(run(*simulation.scan, {.lambda = lambda}, {&simulation.coil_maps}).images,
                           simulation.truth.values);
  };
  EXPECT_LT(error({}), 1.15 * std::min({error(1e-4F), error(1e-3F), error(1e-2F)}));
}

TEST(Defaults, NoiseInTheCalibrationIsNotTakenForSignal) {
  const Result result = run(*simulate({.matrix = {64, 64, 1}, .coils = 3, .snr = 4}).scan);
  // A patch has 108 values.
  EXPECT_LT(std::get<Index>(result.journal.choices.at("calibration_rank")), 70);
  EXPECT_EQ(std::get<Index>(result.journal.choices.at("map_sets")), 1);
}

/// Moves each spoke by `delays` times its direction, in cycles per field of view, and keeps the stored trajectory.
/// Its phase turns by `radians` times its direction.
Simulation late_spokes(const Shape& matrix, Index spokes, const Triple<Vector>& delays, const Vector& radians = {}) {
  Simulation simulation =
      simulate({.trajectory = TrajectoryKind::radial, .matrix = matrix, .coils = 4, .readouts = spokes, .snr = 0});
  Random random(5);
  edit(*simulation.scan, [&](auto& header, auto& trajectory, auto& samples) {
    const int columns = header.trajectory_columns;
    Vector along{};
    for (int axis = 0; axis < columns; ++axis) along[axis] = -2 * trajectory[axis];
    std::vector<KPoint> points(header.samples);
    for (std::size_t i = 0; i < trajectory.size(); ++i) {
      const int axis = static_cast<int>(i % columns);
      points[i / columns][axis] =
          trajectory[i] + static_cast<float>(dot(delays[axis], along) / static_cast<double>(matrix.x));
    }
    samples = sample(simulation, points);
    const std::vector<Complex> noise = random.complexes(std::ssize(samples));
    for (std::size_t i = 0; i < samples.size(); ++i)
      samples[i] = samples[i] * phasor(dot(radians, along) / two_pi) + noise[i] * 0.1F;
  });
  return simulation;
}

TEST(GradientDelays, AreEstimatedAndCorrectedInAPlane) {
  for (const Triple<Vector>& delays : {Triple<Vector>{{0.3, 0.05, 0}, {0.05, -0.2, 0}, {}},
                                       {{-0.9, 0, 0}, {0, -0.7, 0}, {}},
                                       {{1.2, 0, 0}, {0, 1.5, 0}, {}}}) {
    const Simulation simulation = late_spokes({48, 48, 1}, 55, delays);
    const Result result = run(*simulation.scan);
    EXPECT_LT(
        distance(std::get<Vector>(result.journal.choices.at("gradient_delay_cycles")), {delays.x.x, delays.y.y, 0}),
        0.02);
    const Result plain = run(*simulation.scan, {.reading = {.corrections = {.gradient_delays = Correction::none}}});
    EXPECT_LT(magnitude_error(result.images, simulation.truth.values),
              0.6 * magnitude_error(plain.images, simulation.truth.values));
  }
}

TEST(GradientDelays, AreEstimatedInABall) {
  Journal journal;
  plan_job(*late_spokes({16, 16, 16}, 150, {{0.3, 0, 0}, {0, 0.1, 0}, {0, 0, -0.25}}).scan, {}, {}, journal);
  EXPECT_LT(distance(std::get<Vector>(journal.choices.at("gradient_delay_cycles")), {0.3, 0.1, -0.25}), 0.03);
}

TEST(EddyCurrents, PhaseIsEstimatedWithOrWithoutDelaysAndRemoved) {
  const Vector radians{-0.2, 0.3, 0};
  const double clean =
      magnitude_error(run(*late_spokes({48, 48, 1}, 55, {}).scan).images, make_phantom({48, 48, 1}).values);
  for (const Triple<Vector>& delays : {Triple<Vector>{}, {{0.3, 0.05, 0}, {0.05, -0.2, 0}, {}}}) {
    const Simulation simulation = late_spokes({48, 48, 1}, 55, delays, radians);
    const Result result = run(*simulation.scan);
    EXPECT_LT(distance(std::get<Vector>(result.journal.choices.at("eddy_phase_radians")), radians), 0.02);
    EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 1.1 * clean);
  }
}

TEST(EddyCurrents, PhaseIsEstimatedInABall) {
  Journal journal;
  const Vector radians{0.1, -0.2, 0.25};
  plan_job(*late_spokes({16, 16, 16}, 150, {{0.3, 0, 0}, {0, 0.1, 0}, {0, 0, -0.25}}, radians).scan, {}, {}, journal);
  EXPECT_LT(distance(std::get<Vector>(journal.choices.at("eddy_phase_radians")), radians), 0.03);
  EXPECT_LT(distance(std::get<Vector>(journal.choices.at("gradient_delay_cycles")), {0.3, 0.1, -0.25}), 0.03);
}

TEST(GradientDelays, AreNotFoundWhereThereAreNone) {
  for (const TrajectoryKind kind : {TrajectoryKind::radial, TrajectoryKind::spiral}) {
    for (const double snr : {0.0, 10.0, 1e-3}) {
      Journal journal;
      EXPECT_TRUE(plan_job(*simulate({.trajectory = kind, .matrix = {64, 64, 1}, .snr = snr}).scan, {}, {}, journal)
                      .layout.delays.empty())
          << snr;
    }
  }
  // Nor in a signal that changes from spoke to spoke.
  const Simulation fading = late_spokes({48, 48, 1}, 55, {});
  edit(*fading.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    for (Complex& value : samples) value = value * (1 - 1.6F * std::exp(-0.05F * header.counters.line));
  });
  Journal journal;
  EXPECT_TRUE(plan_job(*fading.scan, {}, {}, journal).layout.delays.empty());
}

}  // namespace
}  // namespace mrirecon::test
