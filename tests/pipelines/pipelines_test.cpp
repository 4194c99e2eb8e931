#include <gmock/gmock.h>

#include "data/trajectories.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using testing::HasSubstr;
using testing::IsEmpty;

class PipelineTest : public OnDevice {
 protected:
  /// Every device must also give the CPU's image.
  Result expect_truth(const Protocol& protocol, const Options& options, double limit) {
    const Simulation simulation = simulate(protocol);
    Result result = run(device(), *simulation.scan, options);
    for (Index frame = 0; frame < protocol.repetitions; ++frame) {
      EXPECT_LT(magnitude_error(result.frame(frame), simulation.truth.values), limit) << "frame " << frame;
    }
    EXPECT_THAT(result.journal.warnings, IsEmpty());
    if (!device().is_cpu()) {
      EXPECT_LT(relative_error(result.images, exact(run(*simulation.scan, options).images)), 1e-3);
    }
    return result;
  }
};
ON_EVERY_DEVICE(Recon, PipelineTest);

TEST_P(PipelineTest, DirectInvertsAFullCartesianScan) {
  for (const Shape matrix : {Shape{33, 26, 1}, {12, 15, 7}}) {
    EXPECT_EQ(expect_truth({.matrix = matrix, .coils = 3, .acceleration = 1, .snr = 0}, {}, 1e-4).choice("pipeline"),
              "direct");
  }
}

// Spokes and spirals leave out the corners of k-space, which hold about 2% of these small phantoms.
TEST_P(PipelineTest, DirectGridsSpokesAndSpirals) {
  for (const TrajectoryKind kind : {radial, spiral}) {
    expect_truth({.trajectory = kind, .matrix = {64, 64, 1}, .coils = 2, .acceleration = 1, .snr = 0},
                 {.pipeline = "direct"}, 0.06);
  }
}

TEST_P(PipelineTest, SenseUnfoldsCartesianScans) {
  EXPECT_EQ(expect_truth({.matrix = {55, 77, 1}, .acceleration = 3, .snr = 0}, {}, 0.015).choice("pipeline"), "sense");
  // With so small a calibration, nearly all of the error in 3D is that of the maps.
  const Protocol volume{.matrix = {24, 32, 20}, .coils = 12, .calibration_lines = 14, .snr = 0};
  expect_truth(volume, {}, 0.03);
  const Simulation known = simulate(volume);
  EXPECT_LT(magnitude_error(run(device(), *known.scan, {}, {&known.coil_maps}).images, known.truth.values), 0.004);
  expect_truth({.matrix = {96, 80, 1}, .coils = 5, .snr = 200}, {}, 0.015);
}

TEST_P(PipelineTest, SenseSolvesNonCartesianScans) {
  expect_truth({.trajectory = radial, .matrix = {61, 61, 1}, .snr = 0}, {}, 0.025);
  expect_truth({.trajectory = spiral, .matrix = {72, 72, 1}, .snr = 0}, {}, 0.025);
}

TEST_P(PipelineTest, SenseSolvesNonCartesianVolumes) {
  expect_truth({.trajectory = radial, .matrix = {24, 24, 24}, .coils = 4, .samples = 32, .snr = 0}, {}, 0.06);
  expect_truth({.trajectory = spiral, .matrix = {32, 32, 9}, .coils = 4, .snr = 0}, {}, 0.05);
}

TEST_P(PipelineTest, SenseTakesOneCoilOrSixtyFour) {
  expect_truth({.trajectory = radial, .matrix = {64, 64, 1}, .coils = 1, .acceleration = 1, .snr = 1000}, {}, 0.025);
  expect_truth({.matrix = {32, 40, 1}, .coils = 64, .calibration_lines = 14, .snr = 0}, {}, 0.015);
}

TEST_P(PipelineTest, SenseSolvesSlicesAndABatchOfFrames) {
  const Result result =
      expect_truth({.trajectory = radial, .matrix = {48, 48, 1}, .coils = 4, .repetitions = 3, .snr = 0}, {}, 0.035);
  EXPECT_EQ(result.job.batches.size(), 1);
  expect_truth({.matrix = {32, 48, 1}, .coils = 6, .slices = 3, .snr = 0}, {}, 0.015);
}

TEST_P(PipelineTest, SuppliedMapsGiveTheComplexTruthWhateverTheirScaleAndTheCompression) {
  Simulation simulation = simulate({.matrix = {30, 36, 1}, .calibration_lines = 0, .slices = 2, .snr = 1e7});
  for (Complex& value : simulation.coil_maps.values) value = value * Complex{0, 1000};
  for (Complex& value : simulation.truth.values) value = value * Complex{0, -0.001F};
  for (const Index coils : {8, 5}) {
    const Options options{.virtual_coils = coils, .lambda = 0, .tolerance = 1e-6F, .keep_phase = true};
    const Result result = run(device(), *simulation.scan, options, {&simulation.coil_maps});
    EXPECT_LT(relative_error(result.images, exact(simulation.truth.values)), 3e-4);
  }
}

TEST_P(PipelineTest, CompressionKeepsTheImage) {
  const Result result = expect_truth({.matrix = {48, 48, 1}, .coils = 24, .snr = 0}, {.virtual_coils = 12}, 0.01);
  EXPECT_GT(std::get<double>(result.journal.choices.at("energy_in_virtual_coils")), 0.999);
}

TEST_P(PipelineTest, EveryFourierMethodSolvesTheSameProblem) {
  const Simulation simulation = simulate({.trajectory = radial, .matrix = {33, 33, 1}, .coils = 4});
  const auto solve = [&](FourierMethod method) {
    return run(device(), *simulation.scan, {.fourier = method, .iterations = 12, .tolerance = 0, .accuracy = 1e-5})
        .images;
  };
  const ExactVector yardstick = exact(solve(FourierMethod::exact));
  for (const FourierMethod method : {FourierMethod::toeplitz, FourierMethod::nufft, FourierMethod::sparse}) {
    EXPECT_LT(relative_error(solve(method), yardstick), 2e-4) << name_of(method);
  }
}

TEST_P(PipelineTest, LambdaIsRelativeToFullSampling) {
  for (const Shape matrix : {Shape{16, 12, 1}, {40, 37, 1}}) {
    const Simulation simulation = simulate({.matrix = matrix, .coils = 1, .acceleration = 1, .snr = 0});
    ExactVector expected = exact(simulation.truth.values);
    for (Exact& value : expected) value /= 1.25;
    const Result result = run(device(), *simulation.scan, {.pipeline = "sense", .lambda = 0.25F});
    EXPECT_LT(relative_error(result.images, expected), 1e-4);
  }
}

TEST_P(PipelineTest, SmoothSolvesItsNormalEquations) {
  const Shape shape{12, 9, 5};
  const Simulation simulation = simulate({.matrix = shape, .coils = 1, .acceleration = 1, .snr = 0});
  const ExactVector x =
      exact(run(device(), *simulation.scan,
                {.pipeline = "sense", .regularizers = {{"smooth"}}, .lambda = 0.5F, .tolerance = 1e-6F})
                .images);
  ExactVector left = x;
  for (Index i = 0; i < voxels(shape); ++i) {
    const Shape at{i % shape.x, i / shape.x % shape.y, i / (shape.x * shape.y)};
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] + 1 == shape[axis]) continue;
      const Index next = i + Shape{1, shape.x, shape.x * shape.y}[axis];
      left[i] += 0.5 * (x[i] - x[next]);
      left[next] += 0.5 * (x[next] - x[i]);
    }
  }
  EXPECT_LT(relative_error(simulation.truth.values, left), 1e-4);
}

TEST_P(PipelineTest, TikhonovsLambdaFollowsTheNoiseAndBeatsNone) {
  const Simulation noisy = simulate({.matrix = {64, 64, 1}, .acceleration = 4, .calibration_lines = 16, .snr = 20});
  const Simulation quiet = simulate({.matrix = {64, 64, 1}, .acceleration = 4, .calibration_lines = 16, .snr = 200});
  const Options plain{.regularizers = {{"l2"}}};
  const Result result = run(device(), *noisy.scan, plain);
  EXPECT_NEAR(result.journal.solves[0].lambda / run(device(), *quiet.scan, plain).journal.solves[0].lambda, 100, 10);
  EXPECT_LT(2 * magnitude_error(result.images, noisy.truth.values),
            magnitude_error(run(device(), *noisy.scan, {.lambda = 0}).images, noisy.truth.values));
  EXPECT_FALSE(result.warned("misfit"));
}

TEST_P(PipelineTest, FindsAnEchoFarFromTheCentre) {
  // The same samples 15 cycles along are those of the object times a phase ramp.
  const Simulation simulation =
      simulate({.trajectory = radial, .matrix = {64, 64, 1}, .coils = 4, .acceleration = 1, .snr = 0});
  edit(*simulation.scan, [](auto& /*header*/, auto& trajectory, auto& /*samples*/) {
    for (std::size_t i = 0; i < trajectory.size(); i += 2)
      trajectory[i] = std::remainder(trajectory[i] + 15.0F / 64, 1.0F);
  });
  const Result result = run(device(), *simulation.scan);
  EXPECT_EQ(std::get<Shape>(result.journal.choices.at("echo_offset_cycles")), (Shape{15, 0, 0}));
  EXPECT_TRUE(result.warned("echo"));
  EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 0.025);
}

TEST_P(PipelineTest, MapsCoverTissueThatTheFirstContrastHasNulled) {
  // The first contrast sees only the left half of the head.
  const Protocol protocol{.matrix = {48, 48, 1}, .snr = 0};
  const Simulation simulation = simulate(protocol);
  const ExactVector truth = exact(simulation.truth.values);
  ExactVector images = exact(simulation.coil_maps.values);
  for (std::size_t i = 0; i < images.size(); ++i) images[i] *= i % 48 < 20 ? truth[i % truth.size()] : 0;
  const std::vector<KPoint> points = make_sequence(protocol).points;
  MemorySource& scan = *simulation.scan;
  for (std::size_t i = 0, count = scan.index.size(); i < count; ++i) {
    scan.append(AcquisitionHeader(scan.index[i]), {},
                rounded(direct_forward(protocol.matrix, std::span(points).subspan(96 * i, 96), images)));
    scan.index[i].counters.contrast = 1;
  }
  EXPECT_LT(magnitude_error(run(device(), scan).frame(1), simulation.truth.values), 0.015);
}

TEST_P(PipelineTest, KeepingThePhaseLeavesTheDirectMagnitudeAlone) {
  const Simulation simulation = simulate({.matrix = {32, 32, 1}, .coils = 4, .acceleration = 1, .snr = 30});
  const Result result = run(device(), *simulation.scan, {.keep_phase = true});
  EXPECT_LT(magnitude_error(result.images, run(device(), *simulation.scan).images), 1e-6);
  EXPECT_GT(std::abs(result.images[16 * 32 + 6].im), 0);
}

TEST_P(PipelineTest, RefusesMapsThatTheRootSumOfSquaresWouldNotUse) {
  const Simulation simulation = simulate({.matrix = {8, 8, 1}, .coils = 2, .acceleration = 1});
  const Options options{.pipeline = "direct", .combination = Combination::root_sum_of_squares};
  EXPECT_THAT(refusal([&] { run(device(), *simulation.scan, options, {&simulation.coil_maps}); }),
              HasSubstr("--combine rss"));
}

TEST_P(PipelineTest, WarnsWhenWrongMapsDoNotFitTheData) {
  Simulation simulation = simulate({.matrix = {32, 32, 1}});
  EXPECT_FALSE(run(device(), *simulation.scan, {}, {&simulation.coil_maps}).warned("misfit"));
  for (Complex& value : simulation.coil_maps.values) value = conj(value);
  EXPECT_TRUE(run(device(), *simulation.scan, {}, {&simulation.coil_maps}).warned("misfit"));
}

TEST_P(PipelineTest, WarnsOfAliasingAndRefusesToGuessMaps) {
  const Simulation simulation = simulate({.matrix = {32, 32, 1}, .calibration_lines = 0});
  EXPECT_THAT(refusal([&] { run(device(), *simulation.scan); }), HasSubstr("--coil-maps"));
  EXPECT_TRUE(run(device(), *simulation.scan, {.pipeline = "direct"}).warned("aliasing"));
}

TEST_P(PipelineTest, EstimatedMapsFollowTheCoilsAcrossAThinSlab) {
  for (Index partitions = 2; partitions <= 8; ++partitions) {
    Simulation simulation =
        simulate({.trajectory = TrajectoryKind::spiral, .matrix = {24, 24, partitions}, .coils = 4, .acceleration = 1});
    const auto error = [&](const SideInputs& inputs) {
      return magnitude_error(run(device(), *simulation.scan, {}, inputs).images, simulation.truth.values);
    };
    // At this size a spiral's missing corners leave a few percent even with the true maps.
    EXPECT_LT(error({}), 1.2 * error({&simulation.coil_maps})) << partitions;
  }
}

TEST_P(PipelineTest, TheScannersUnitsDoNotMatter) {
  const Protocol protocol{.matrix = {32, 32, 1}, .coils = 4, .calibration_lines = 14};
  const Result plain = run(device(), *simulate(protocol).scan);
  for (const float scale : {1e-25F, 1e25F}) {
    const Simulation simulation = simulate(protocol);
    edit(*simulation.scan, [&](auto& /*header*/, auto& /*trajectory*/, auto& samples) {
      for (Complex& value : samples) value = value * scale;
    });
    ExactVector expected = exact(plain.images);
    for (Exact& value : expected) value *= scale;
    EXPECT_LT(relative_error(run(device(), *simulation.scan).images, expected), 1e-3);
  }
}

}  // namespace
}  // namespace mrirecon::test
