#include <gmock/gmock.h>

#include "data/diffusion.hpp"
#include "data/trajectories.hpp"
#include "recon/fitting/diffusion.hpp"
#include "recon/scan/opposite.hpp"
#include "recon/scan/timeline.hpp"
#include "support/engine_cases.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class DiffusionTest : public OnDevice {
 protected:
  static Protocol usual(Index shots) {
    return {.trajectory = TrajectoryKind::epi,
            .matrix = {38, 42, 1},
            .coils = 10,
            .acceleration = 1,
            .snr = 600,
            .diffusion_directions = 1,
            .shots = shots};
  }

  static double weighted_error(const Simulation& simulation, std::span<const Complex> image) {
    const DiffusionWeighting weighting = simulation.scan->header.diffusion.back();
    std::vector<Complex> truth(simulation.truth.values.begin(), simulation.truth.values.end());
    for (Complex& voxel : truth) voxel = voxel * static_cast<float>(std::exp(-diffusivity(voxel, weighting.direction)));
    return magnitude_error(image, truth);
  }

  double error_of(const Simulation& simulation, const Options& options = {}, const SideInputs& inputs = {}) {
    return weighted_error(simulation, run(device(), *simulation.scan, options, inputs).frame(1));
  }
};
ON_EVERY_DEVICE(Pipelines, DiffusionTest);

TEST_P(DiffusionTest, ThePhaseOfEachShotEntersTheModel) {
  for (const Index shots : {2, 3, 4}) {
    const Simulation simulation = simulate(usual(shots));
    EXPECT_LT(error_of(simulation), 0.02) << shots;
    EXPECT_GT(error_of(simulation, {.reading = {.corrections = {.shot_phases = ShotPhasing::none}}}), 0.15) << shots;
  }
  EXPECT_LT(error_of(simulate(usual(3)), {.pipeline = "cs"}), 0.03);
}

TEST_P(DiffusionTest, NavigatorsGiveThePhasesOfShotsThatCannotShowTheirOwn) {
  const EngineCase navigated = navigated_case({38, 42, 1}, 1);
  const auto is_navigator = [](const AcquisitionHeader& readout) { return readout.has_any(Flag::navigator); };
  const auto expect_navigated = [&](const Simulation& simulation) {
    const Result result = run(device(), *simulation.scan);
    EXPECT_LT(weighted_error(simulation, result.frame(1)), 0.02);
    EXPECT_EQ(std::get<Index>(result.journal.choices.at("navigated_images")), 1);
  };
  const Simulation simulation = navigated.scan();
  expect_navigated(simulation);

  // After a further refocusing pulse a navigator has the opposite phase.
  const Shape& matrix = navigated.protocol.matrix;
  const std::vector<KPoint> points = make_sequence(navigated.protocol).points;
  Simulation seen = simulate(usual(1));
  seen.coil_maps = simulation.coil_maps;
  edit(*simulation.scan, [&](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
    if (!is_navigator(readout) || readout.counters.contrast == 0) return;
    const ShotMotion motion{navigated.protocol.seed, 0, 1, 2 * Index{readout.counters.segment}};
    for (Index i = 0; i < voxels(matrix); ++i) {
      const Shape at = position_in(matrix, i);
      seen.truth.values[i] = simulation.truth.values[i] * phasor(-motion.turns_at(static_cast<double>(at.x) / 19 - 1,
                                                                                  static_cast<double>(at.y) / 21 - 1));
    }
    // Three ghost navigators come before the first line.
    samples = sample(seen, std::span(points).subspan((3 + readout.counters.line) * readout.samples, readout.samples));
  });
  expect_navigated(simulation);

  remove_readouts(*simulation.scan, is_navigator);
  EXPECT_GT(error_of(simulation), 0.06);
}

TEST_P(DiffusionTest, NavigatorsThatAreUselessOrLackingChangeNothing) {
  EngineCase pair = navigated_case({38, 42, 1}, 1);
  pair.protocol.repetitions = 2;
  pair.change = [](MemorySource& scan) { interleave_with_navigators(scan, 2, 42); };
  const Simulation simulation = pair.scan();
  Random random(2);
  edit(*simulation.scan, [&](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
    if (readout.has_any(Flag::navigator)) samples = random.complexes(std::ssize(samples));
  });
  const Result with_noise = run(device(), *simulation.scan);
  EXPECT_EQ(std::get<Index>(with_noise.journal.choices.at("navigated_images")), 0);
  EXPECT_LT(weighted_error(simulation, with_noise.frame(1)), 0.02);

  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) {
    return readout.has_any(Flag::navigator) && readout.counters.segment == 1;
  });
  const Result with_one = run(device(), *simulation.scan);
  EXPECT_FALSE(with_one.journal.choices.contains("navigated_images"));
  EXPECT_LT(relative_error(with_one.images, exact(with_noise.images)), 1e-5);
}

TEST_P(DiffusionTest, ShotsCombineWithAccelerationSimultaneousSlicesAndAField) {
  std::vector<EngineCase> cases(3, {"", usual(2), {}});
  cases[0].protocol.acceleration = 2;
  cases[1].protocol.slices = cases[1].protocol.multiband = 2;
  cases[1].protocol.coils = 16;
  cases[2].protocol.off_resonance_hz = 60;
  for (const EngineCase& each : cases) {
    const Simulation simulation = each.scan();
    EXPECT_LT(error_of(simulation, {}, each.inputs(simulation)), 0.03) << &each - cases.data();
  }
}

TEST_P(DiffusionTest, ShotsMayBeCountedAsAveragesOrComeBesideAveragesThatDifferInPhase) {
  const Simulation counted = simulate(usual(2));
  for (AcquisitionHeader& readout : counted.scan->index) std::swap(readout.counters.segment, readout.counters.average);
  EXPECT_LT(error_of(counted), 0.02);

  const Simulation twice = simulate(usual(2));
  MemorySource& scan = *twice.scan;
  for (std::size_t i = 0, count = scan.index.size(); i < count; ++i) {
    AcquisitionHeader readout = scan.index[i];
    readout.counters.average = 1;
    std::vector<Complex> samples = scan.samples[i];
    for (Complex& sample : samples) sample = sample * phasor(0.2);
    scan.append(readout, {}, samples);
  }
  const Result result = run(device(), scan);
  EXPECT_LT(magnitude_error(result.frame(0), twice.truth.values), 0.01);
  EXPECT_LT(weighted_error(twice, result.frame(1)), 0.02);
}

TEST_P(DiffusionTest, TheMapsComeFromTheUnweightedImageWhereverItIs) {
  const Simulation simulation = simulate(usual(3));
  for (AcquisitionHeader& readout : simulation.scan->index) readout.counters.contrast = 1 - readout.counters.contrast;
  std::vector<DiffusionWeighting>& table = simulation.scan->header.diffusion;
  std::ranges::reverse(table);
  const Result result = run(device(), *simulation.scan, {.g_factor = true, .replicas = 8});
  const DiffusionWeighting weighted = table[1] = table[0];
  EXPECT_LT(weighted_error(simulation, result.frame(0)), 0.02);
  EXPECT_THAT(refusal([&] { error_of(simulation); }), HasSubstr("b = 0"));
  table = {weighted, {}};
  EXPECT_THAT(refusal([&] { error_of(simulation, {.pipeline = "grappa"}); }), HasSubstr("--pipeline sense"));
  EXPECT_THAT(refusal([&] { error_of(simulation, {.virtual_coils = 2}); }), HasSubstr("cannot show its phase"));
}

TEST_P(DiffusionTest, OppositeBlipsGiveOneImageThatIsBetterThanEither) {
  EngineCase pair{"", usual(1), {}};
  pair.protocol.coils = 4;
  pair.protocol.snr = 200;
  pair.protocol.dwell_us = 10;
  pair.protocol.off_resonance_hz = 90;
  pair.with_maps = true;
  const Simulation alone = pair.scan();
  pair.protocol.opposite_blips = true;
  const Simulation both = pair.scan();
  const Result result = run(device(), *both.scan, {}, pair.inputs(both));
  const double error = magnitude_error(result.frame(0), both.truth.values);
  EXPECT_LT(error, 0.015);
  EXPECT_LT(error,
            0.7 * magnitude_error(run(device(), *alone.scan, {}, pair.inputs(alone)).frame(0), both.truth.values));
  EXPECT_LT(weighted_error(both, result.frame(1)), 0.04);
  EXPECT_FALSE(read_echo_train(*both.scan, result.job.layout));
}

TEST_P(DiffusionTest, ASecondScanWithItsAxesTurnedAroundIsJoinedToTheFirst) {
  EngineCase pair{"", usual(1), {}};
  pair.protocol.diffusion_directions = 0;
  pair.protocol.off_resonance_hz = 60;
  pair.protocol.opposite_blips = true;
  const auto average = [&](int number) {
    Simulation simulation = pair.scan();
    remove_readouts(*simulation.scan,
                    [&](const AcquisitionHeader& readout) { return readout.counters.average != number; });
    for (AcquisitionHeader& readout : simulation.scan->index) readout.counters.average = 0;
    return std::move(simulation.scan);
  };
  auto turned = average(1);
  for (AcquisitionHeader& readout : turned->index) {
    readout.directions = {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}};
    readout.counters.line = 42 - readout.counters.line;
    readout.flags ^= bit(Flag::reversed);
  }
  const Simulation both = pair.scan();
  const Result joined = run(device(), *join_opposite_scans(average(0), std::move(turned)), {}, pair.inputs(both));
  EXPECT_LT(relative_error(joined.images, exact(run(device(), *both.scan, {}, pair.inputs(both)).images)), 1e-4);
  EXPECT_LT(magnitude_error(joined.images, both.truth.values), 0.015);

  EXPECT_THAT(refusal([&] { join_opposite_scans(average(0), average(0)); }), HasSubstr("the same way"));
  auto moved = average(1);
  for (AcquisitionHeader& readout : moved->index) readout.position_mm.y = 4;
  EXPECT_THAT(refusal([&] { join_opposite_scans(average(0), std::move(moved)); }), HasSubstr("slice positions"));
}

TEST_P(DiffusionTest, EachDirectionOfTheBlipsHasItsOwnShiftBetweenSimultaneousSlices) {
  EngineCase pair{"", usual(1), {}};
  pair.protocol.diffusion_directions = 0;
  pair.protocol.slices = pair.protocol.multiband = 2;
  pair.protocol.off_resonance_hz = 30;
  pair.protocol.opposite_blips = true;
  const Simulation both = pair.scan();
  edit(*both.scan, [](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
    if (!is_imaging(readout) || readout.counters.average == 0 || readout.counters.line % 3 != 1) return;
    for (Complex& sample : samples) sample = sample * phasor(0.3);
  });
  EXPECT_LT(magnitude_error(run(device(), *both.scan, {}, pair.inputs(both)).images, both.truth.values), 0.03);
}

TEST_P(DiffusionTest, TheMapsAreThoseOfTheTissueByAnyCounter) {
  Protocol protocol = usual(1);
  protocol.diffusion_directions = 9;
  const Simulation simulation = simulate(protocol);
  for (AcquisitionHeader& readout : simulation.scan->index)
    std::swap(readout.counters.contrast, readout.counters.repetition);
  simulation.scan->header.diffusion_counter = "repetition";
  simulation.scan->header.encodings[0].limits.contrast = 0;
  const Result result = run(device(), *simulation.scan, {.pipeline = "adc"});
  Index fibres = 0;
  for (std::size_t i = 0; i < result.images.size(); ++i) {
    if (std::abs(magnitude(simulation.truth.values[i]) - 0.72) > 1e-3) continue;
    ++fibres;
    EXPECT_NEAR(result.images[i].re, simulation.diffusivity[i], 0.02);
    EXPECT_NEAR(result.companions.at("md")[i].re, 2.3 / 3, 0.02);
    EXPECT_NEAR(result.companions.at("fa")[i].re, 0.799, 0.02);
  }
  EXPECT_GT(fibres, 100);
  EXPECT_EQ(result.images.front().re, 0);
  simulation.scan->header.diffusion.pop_back();
  EXPECT_THAT(refusal([&] { run(device(), *simulation.scan, {.pipeline = "adc"}); }), HasSubstr("b-value"));
}

TEST(DiffusionFit, RecoversRandomTensorsFromSeveralShells) {
  Random random(3);
  std::vector<DiffusionWeighting> table = make_diffusion_table({.diffusion_directions = 11});
  for (std::size_t i = 1; i < table.size(); i += 2) table[i].b_value = 2200;
  table.push_back({5, {0, 0, 2}});
  const DiffusionFit fit(table);
  ASSERT_TRUE(fit.has_tensor());
  for (int trial = 0; trial < 20; ++trial) {
    const std::vector<float> drawn = random.reals(5, 0.1F, 1);
    const Vector along = step({}, 1 / std::hypot(drawn[0], drawn[1], drawn[2]), {drawn[0], -drawn[1], drawn[2]});
    const double across = drawn[3];
    const double excess = drawn[4];
    std::vector<Complex> signals;
    for (const DiffusionWeighting& each : table) {
      const double cosine = each.b_value > 0 ? dot(each.direction, along) / distance(each.direction, {}) : 0;
      signals.push_back(phasor(0.3 * trial) *
                        static_cast<float>(7 * std::exp(-each.b_value / 1000 * (across + excess * cosine * cosine))));
    }
    const std::vector<float> maps = fit.maps(signals, 0);
    EXPECT_NEAR(maps[1], across + excess / 3, 1e-4);
    EXPECT_NEAR(maps[2], excess / std::sqrt(std::pow(across + excess, 2) + 2 * across * across), 1e-4);
  }
  EXPECT_FALSE(DiffusionFit(make_diffusion_table({.diffusion_directions = 5})).has_tensor());
  EXPECT_THAT(refusal([] {
                return DiffusionFit({{1000, {1, 0, 0}}, {1005, {0, 1, 0}}}).has_tensor();
              }),
              HasSubstr("two b-values"));
}

}  // namespace
}  // namespace mrirecon::test
