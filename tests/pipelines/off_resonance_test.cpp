#include "recon/operators/off_resonance.hpp"

#include <gmock/gmock.h>

#include "data/phantom.hpp"
#include "engine/driver.hpp"
#include "recon/assembly/assembler.hpp"
#include "recon/operators/coils.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using testing::HasSubstr;

PlacedImage everywhere(std::vector<float> values) {
  return [values = std::move(values)](const Geometry& grid, const Shape& /*core*/, Journal& /*journal*/) {
    // Slices are 5 mm apart, about the origin.
    const Index slices = std::ssize(values) / voxels(grid.matrix);
    const auto first = values.begin() + (std::llround(grid.centre_mm.z / 5) + slices / 2) * voxels(grid.matrix);
    return std::vector(first, first + voxels(grid.matrix));
  };
}

/// A protocol whose dwell time makes a readout last this long.
Protocol lasting(double milliseconds, Protocol protocol) {
  Protocol blank = protocol;
  blank.coils = 1;
  blank.off_resonance_hz = 0;
  protocol.dwell_us = static_cast<float>(1000 * milliseconds / simulate(blank).scan->index.back().samples);
  return protocol;
}

class OffResonanceTest : public OnDevice {
 protected:
  Result corrected(const Simulation& simulation, const Options& options = {}) {
    return run(device(), *simulation.scan, options, {.field_map = everywhere(simulation.off_resonance_hz)});
  }
};
ON_EVERY_DEVICE(Recon, OffResonanceTest);

TEST_P(OffResonanceTest, EveryFormMatchesTheDirectSumsOnRandomData) {
  Random random(11);
  for (int trial = 0; trial < 8; ++trial) {
    const Shape shape{random.integer(5, 14), random.integer(5, 13), trial % 2 == 0 ? 1 : random.integer(3, 6)};
    const Index size = voxels(shape);
    Sampling sampling{shape, random.points(300)};
    if (trial % 4 > 1) sampling.pattern = CartesianSampling{{0, 1, 3, 4}, std::vector<std::uint8_t>(4 * shape.x, 1)};
    if (sampling.cartesian() == nullptr && shape.z == 1) {
      for (KPoint& k : std::get<Trajectory>(sampling.pattern)) k.z = 0;
    }
    const Index count = sampling.size();
    sampling.times_s = random.reals(count, -0.004F, 0.001F * static_cast<float>(random.integer(1, 30)));
    const auto hertz =
        std::make_shared<std::vector<float>>(random.reals(size, -100, static_cast<float>(random.integer(-99, 400))));
    const std::vector<Complex> maps = random.complexes(2 * size);
    const std::vector<Complex> x = random.complexes(size);
    const auto element = [&](Index c, Index m, Index n) {
      double turns = double{(*hertz)[n]} * sampling.times_s[m];
      for (int axis = 0; axis < 3; ++axis) {
        const Index offset = position_in(shape, n)[axis] - shape[axis] / 2;
        turns += sampling.cycles(m)[axis] * static_cast<double>(offset) / static_cast<double>(shape[axis]);
      }
      return Exact(maps[c * size + n].re, maps[c * size + n].im) * std::polar(1.0, -two_pi * turns);
    };
    ExactVector samples(2 * count);
    for (Index i = 0; i < 2 * count * size; ++i)
      samples[i / size] +=
          element(i / size / count, i / size % count, i % size) * Exact(x[i % size].re, x[i % size].im);

    for (const FourierMethod method : {FourierMethod::toeplitz, FourierMethod::nufft, FourierMethod::exact}) {
      const FourierSettings settings{trial < 4 ? 3e-4 : 1e-5, method};
      Journal journal;
      const auto field =
          std::make_shared<FieldModel>(device(), shape, hertz, TimeSpan::of(sampling.times_s), settings, true, journal);
      const auto on_device = to_device(device(), maps);
      const Frame frame{std::make_shared<Sampling>(sampling), 2};
      const auto transform = FourierPlanner(device(), settings).plan({&frame, 1}).front();
      const auto encoding = [&](Weighted weighted) {
        return with_off_resonance(fourier(transform, 2, weighted), field) * coils(device(), shape, on_device.data(), 2);
      };
      ExactVector normal(size);
      for (Index i = 0; i < 2 * count * size; ++i) {
        normal[i % size] += std::conj(element(i / size / count, i / size % count, i % size)) * samples[i / size] *
                            double{transform->weights()[i / size % count]};
      }
      auto forward = poisoned(2 * count);
      encoding(Weighted::no).forward(to_device(device(), x).data(), forward.data());
      auto y = poisoned(size);
      const LinearOperator gram = encoding(Weighted::yes).normal();
      gram.forward(to_device(device(), x).data(), y.data());
      EXPECT_EQ(gram.has(Trait::convolves), method == FourierMethod::toeplitz);
      EXPECT_LT(relative_error(forward.to_host(), samples), 2 * settings.accuracy) << trial << name_of(method);
      EXPECT_LT(relative_error(y.to_host(), normal), 3 * settings.accuracy) << trial << name_of(method);
    }
  }
}

TEST_P(OffResonanceTest, TheDefaultIsWithinOnePercentOfExactAtThreeHundredHertzAndFortyMilliseconds) {
  for (const Shape matrix : {Shape{36, 36, 1}, {16, 16, 6}}) {
    const Simulation simulation = simulate(lasting(40, {.trajectory = spiral,
                                                        .matrix = matrix,
                                                        .coils = 4,
                                                        .acceleration = 1,
                                                        .readouts = 2,
                                                        .off_resonance_hz = 300}));
    const ExactVector expected = exact(corrected(simulation, {.fourier = FourierMethod::exact}).images);
    for (const FourierMethod method : {FourierMethod::toeplitz, FourierMethod::nufft}) {
      const Result result = corrected(simulation, {.fourier = method});
      EXPECT_EQ(result.choice("fourier"), name_of(method));
      RecordProperty(fmt::format("error_{}_{}", name_of(method), matrix.z),
                     std::to_string(relative_error(result.images, expected)));
      EXPECT_LT(relative_error(result.images, expected), 0.01) << matrix.z << name_of(method);
    }
  }
}

TEST_P(OffResonanceTest, CorrectsEveryKindOfReadout) {
  const std::vector<Protocol> protocols{
      lasting(12, {.trajectory = spiral, .matrix = {56, 56, 1}, .acceleration = 1, .slices = 3, .repetitions = 2}),
      lasting(16, {.trajectory = radial, .matrix = {48, 48, 1}, .acceleration = 1}),
      lasting(16, {.matrix = {48, 44, 1}}),
      lasting(10, {.matrix = {32, 24, 12}, .acceleration = 1}),
      lasting(0.4, {.trajectory = epi, .matrix = {48, 48, 1}, .acceleration = 1}),
      lasting(0.8, {.trajectory = epi, .matrix = {48, 48, 1}})};
  for (Protocol protocol : protocols) {
    protocol.coils = 6;
    protocol.snr = 1000;
    const auto error = [&](const Simulation& simulation, const Result& result) {
      return magnitude_error(result.frame(0), simulation.truth.values);
    };
    const Simulation ideal = simulate(protocol);
    const double on_resonance = error(ideal, run(device(), *ideal.scan, {.pipeline = "sense"}));
    protocol.off_resonance_hz = 100;
    const Simulation simulation = simulate(protocol);
    const double blurred = error(simulation, run(device(), *simulation.scan, {.pipeline = "sense"}));
    const Result result = corrected(simulation);
    EXPECT_STREQ(result.job.pipeline->name, "b0");
    EXPECT_LT(error(simulation, result) - on_resonance, 0.25 * (blurred - on_resonance))
        << name_of(protocol.trajectory) << protocol.matrix.z << protocol.acceleration;
  }
}

TEST_P(OffResonanceTest, CoilMapsAreNotSpoiledByADistortedCalibration) {
  const Simulation simulation = simulate(
      {.trajectory = epi, .matrix = {64, 64, 1}, .coils = 6, .snr = 500, .dwell_us = 6, .off_resonance_hz = 200});
  EXPECT_LT(magnitude_error(corrected(simulation).images, simulation.truth.values), 0.03);
}

TEST_P(OffResonanceTest, AMapOfZerosGivesTheImageOfSense) {
  for (const TrajectoryKind kind : {spiral, epi}) {
    Simulation simulation = simulate({.trajectory = kind, .matrix = {40, 40, 1}, .coils = 4});
    simulation.off_resonance_hz.resize(1600);
    // Without a field, regular lines are unfolded directly, so the two solvers meet only where both have converged.
    const Options options = kind == epi ? Options{.iterations = 200, .tolerance = 1e-6F} : Options{};
    EXPECT_LT(
        relative_error(corrected(simulation, options).images, exact(run(device(), *simulation.scan, options).images)),
        1e-4);
  }
}

TEST_P(OffResonanceTest, DirectCorrectsByConjugatePhaseAndAPriorCombines) {
  const Simulation simulation = simulate(lasting(
      10, {.trajectory = spiral, .matrix = {64, 64, 1}, .coils = 4, .acceleration = 1, .off_resonance_hz = 100}));
  const auto error = [&](const Result& result) { return magnitude_error(result.images, simulation.truth.values); };
  EXPECT_LT(error(corrected(simulation, {.pipeline = "direct"})),
            0.7 * error(run(device(), *simulation.scan, {.pipeline = "direct"})));
  const SideInputs both{.anatomy = everywhere(make_anatomy({64, 64, 1})),
                        .field_map = everywhere(simulation.off_resonance_hz)};
  EXPECT_LT(error(run(device(), *simulation.scan, {}, both)), error(corrected(simulation, {.regularizers = {{"l2"}}})));
}

TEST_P(OffResonanceTest, NeverHandsBackADivergedImage) {
  const Simulation simulation = simulate(lasting(20, {.trajectory = spiral,
                                                      .matrix = {24, 24, 1},
                                                      .coils = 1,
                                                      .acceleration = 3,
                                                      .calibration_lines = 0,
                                                      .off_resonance_hz = 200}));
  const Result result = corrected(simulation, {.lambda = 0, .iterations = 150, .tolerance = 0});
  EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 1);
  EXPECT_EQ(result.choice("fourier"), "nufft");
}

class Conventions : public testing::Test {
 protected:
  std::vector<Complex> image(Options options, float gain = 1) {
    std::vector<float> map = simulation_.off_resonance_hz;
    for (float& value : map) value *= gain;
    options.keep_phase = true;
    result_ = run(*simulation_.scan, options, {&simulation_.coil_maps, {}, nullptr, everywhere(map)});
    return result_.images;
  }

  Simulation simulation_ = simulate(lasting(
      10, {.trajectory = spiral, .matrix = {32, 32, 1}, .coils = 2, .acceleration = 1, .off_resonance_hz = 100}));
  Result result_;
};

TEST_F(Conventions, SignsUnitsAndTheTimeOrigin) {
  const ExactVector expected = exact(image({}));
  EXPECT_LT(relative_error(image({.reading = {.field_sign = 1}}, -1), expected), 1e-3);
  EXPECT_LT(relative_error(image({.field_units = FieldUnits::radians_per_second}, two_pi), expected), 1e-3);
  ExactVector earlier = expected;
  for (std::size_t i = 0; i < earlier.size(); ++i)
    earlier[i] *= std::polar(1.0, two_pi * simulation_.off_resonance_hz[i] * 0.003);
  EXPECT_LT(relative_error(image({.echo_time_ms = 3}), earlier), 1e-3);
  edit(*simulation_.scan, [](auto& /*header*/, auto& /*trajectory*/, auto& samples) {
    for (Complex& value : samples) value = conj(value);
  });
  simulation_.scan->header.vendor = "siemens";
  EXPECT_LT(relative_error(image({}), expected), 1e-3);
  EXPECT_EQ(std::get<Index>(result_.journal.choices.at("field_sign")), 1);
}

TEST_F(Conventions, AMapThatFitsBetterInAnotherReadingIsRefusedUnlessItsOwnIsStated) {
  simulation_ = simulate(lasting(
      20, {.trajectory = spiral, .matrix = {48, 48, 1}, .coils = 4, .acceleration = 1, .off_resonance_hz = 100}));
  image({});
  EXPECT_THAT(refusal([&] { image({}, -1); }), HasSubstr("opposite sign"));
  EXPECT_THAT(refusal([&] { image({}, two_pi); }), HasSubstr("is in rad/s"));
  image({.reading = {.field_sign = -1}, .field_units = FieldUnits::hertz}, -1);
  EXPECT_FALSE(result_.journal.choices.contains("field_readings_tested"));
}

TEST_F(Conventions, WhatIsMissingOrImplausibleIsNamed) {
  for (const float gain : {0.03F, 20.0F, 1000.0F})
    EXPECT_THAT(refusal([&] { image({}, gain); }), HasSubstr("--field-units"));
  EXPECT_THAT(refusal([&] { run(*simulation_.scan, {.pipeline = "b0"}); }), HasSubstr("--field-map"));
  const ExactVector expected = exact(image({}));
  const float dwell_us = simulation_.scan->index.back().dwell_us;
  for (AcquisitionHeader& header : simulation_.scan->index) header.dwell_us *= header.has_any(Flag::noise) ? 1 : 0;
  EXPECT_THAT(refusal([&] { image({}); }), HasSubstr("--dwell"));
  EXPECT_LT(relative_error(image({.reading = {.dwell_us = dwell_us}}), expected), 1e-5);
}

/// Of the first frame, in microseconds.
std::vector<double> times_of(ScanSource& scan, const ReadingOptions& reading = {}) {
  Journal journal;
  const ScanLayout layout = survey_scan(scan, reading, journal);
  Assembler assembler(scan, layout, {.timed = true}, journal);
  std::vector<double> times;
  const Batch unit = assembler.assemble(plan_batches(scan, layout).front(), {});
  for (const float time : unit.frames.front().sampling->times_s) times.push_back(std::round(1e7 * time) / 10);
  return times;
}

TEST(SampleTimes, RunFromTheEchoInTheOrderAcquired) {
  const Simulation simulation = simulate({.matrix = {4, 6, 1}, .coils = 1, .acceleration = 1, .snr = 0});
  MemorySource& scan = *simulation.scan;
  const auto line = [&](Index y, const ReadingOptions& reading = {}) {
    const std::vector<double> times = times_of(scan, reading);
    return std::vector(times.begin() + 4 * y, times.begin() + 4 * y + 4);
  };
  EXPECT_EQ(line(1), (std::vector<double>{0, 10, -20, -10}));
  // Two shots of EPI: ky = -3, -1, 1 and then -2, 0, 2.
  scan.header.encodings[0].trajectory = "epi";
  for (int i = 0; i < 6; ++i) {
    scan.index[i].counters.line = i % 3 * 2 + i / 3;
    scan.index[i].flags = i % 3 == 1 ? bit(Flag::reversed) : 0;
  }
  EXPECT_THAT(refusal([&] { line(0); }), HasSubstr("--echo-spacing"));
  EXPECT_EQ(line(0, {.echo_spacing_ms = 0.1}), (std::vector<double>{0, -10, 15, 10}));
  EXPECT_EQ(line(1)[1], 60);
  EXPECT_EQ(line(3)[0], -150);
  // The same lines again, blipped down.
  for (int i = 2; i >= 0; --i) scan.append(AcquisitionHeader(scan.index[i]), {}, scan.samples[i]);
  EXPECT_THAT(refusal([&] { line(0); }), HasSubstr("different times"));
}

TEST(SampleTimes, RunOnThroughASpiralInPiecesAndAnEchoTrainWithATrajectory) {
  const Simulation simulation = simulate({.trajectory = spiral,
                                          .matrix = {24, 24, 1},
                                          .coils = 1,
                                          .acceleration = 1,
                                          .readouts = 2,
                                          .samples = 300,
                                          .snr = 0});
  MemorySource pieces;
  pieces.header = simulation.scan->header;
  edit(*simulation.scan, [&](auto header, auto& trajectory, auto& samples) {
    header.samples = 100;
    for (int first = 0; first < 300; first += 100) {
      pieces.append(header, {trajectory.begin() + 2 * first, trajectory.begin() + 2 * first + 200},
                    {samples.begin() + first, samples.begin() + first + 100});
    }
  });
  EXPECT_EQ(times_of(pieces), times_of(*simulation.scan));

  // A rewinder that comes nearer to the centre than the start did.
  std::vector<float>& arm = simulation.scan->trajectories[0];
  arm[0] = 0.001F;
  arm[598] = arm[599] = 0;
  EXPECT_EQ(times_of(*simulation.scan)[0], 0);

  MemorySource train;
  train.header = pieces.header;
  train.header.encodings[0].trajectory = "epi";
  for (int y = -12; y < 12; ++y) {
    std::vector<float> trajectory;
    for (int x = -12; x < 12; ++x)
      trajectory.insert(trajectory.end(),
                        {static_cast<float>(y % 2 == 0 ? x : -1 - x) / 24, static_cast<float>(y) / 24});
    train.append({.samples = 24, .channels = 1, .trajectory_columns = 2, .dwell_us = 5}, trajectory,
                 std::vector<Complex>(24, {1, 0}));
  }
  const std::vector<double> times = times_of(train, {.echo_spacing_ms = 0.2});
  EXPECT_EQ(times[12 * 24 + 12], 0);
  EXPECT_EQ(times[0], -12 * 200 - 60);
}

}  // namespace
}  // namespace mrirecon::test
