#include <gmock/gmock.h>

#include "recon/fitting/fingerprints.hpp"
#include "support/engine_cases.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class SubspaceTest : public OnDevice {
 protected:
  static Protocol series(SeriesKind kind, Index contrasts, Index spokes) {
    return {.trajectory = TrajectoryKind::radial,
            .matrix = {38, 38, 1},
            .coils = 5,
            .readouts = spokes,
            .repetitions = contrasts,
            .snr = 1000,
            .series = kind};
  }

  /// The largest error of the median of a tissue that has many voxels. Times that round to the same 20 ms are a tissue.
  static double worst_median(std::span<const Complex> map, std::span<const float> truth, std::size_t fewest = 120) {
    std::map<float, std::vector<float>> tissues;
    for (std::size_t i = 0; i < truth.size(); ++i) tissues[std::round(truth[i] / 20)].push_back(map[i].re / truth[i]);
    double worst = NAN;
    for (auto& tissue : tissues) {
      std::vector<float>& ratios = tissue.second;
      std::ranges::sort(ratios, {}, [](float ratio) { return std::isfinite(ratio) ? ratio : 0; });
      if (tissue.first > 0 && ratios.size() > fewest) worst = std::fmax(worst, std::abs(ratios[ratios.size() / 2] - 1));
    }
    return worst;
  }

  static Protocol breathing(const Shape& matrix) {
    return {.trajectory = TrajectoryKind::radial,
            .matrix = matrix,
            .coils = 6,
            .readouts = 240,
            .breathing_mm = 18,
            .breathing_tr_ms = 120.0 / static_cast<double>(matrix.z)};
  }

  /// The mean depth of the breath in each state.
  static std::vector<double> depths(const Simulation& simulation, Index states) {
    std::vector<double> sums(states);
    std::vector<double> counts(states);
    for (std::size_t i = 0; i < simulation.breathing.size(); ++i) {
      if (!is_imaging(simulation.scan->index[i])) continue;
      sums[simulation.scan->index[i].counters.phase] += simulation.breathing[i];
      ++counts[simulation.scan->index[i].counters.phase];
    }
    EXPECT_THAT(counts, testing::Each(counts.front()));
    for (double& sum : sums) sum /= counts.front();
    return sums;
  }
};
ON_EVERY_DEVICE(Pipelines, SubspaceTest);

TEST_P(SubspaceTest, ShuffledLinesGiveTheirFramesAndTheCoefficientsOfAnyBasis) {
  Protocol protocol{.matrix = {30, 36, 1}, .coils = 6, .acceleration = 1, .snr = 1000, .decays = true};
  for (int echo = 1; echo <= 12; ++echo) protocol.echo_times_ms.push_back(9 * echo);
  const Simulation simulation = simulate(protocol);
  const Result full = run(device(), *simulation.scan, {.keep_phase = true});
  std::vector<float> full_t2_ms;
  for (const Complex time : run(device(), *simulation.scan, {.pipeline = "t2"}).images) full_t2_ms.push_back(time.re);
  remove_readouts(*simulation.scan, [&](const AcquisitionHeader& readout) {
    const bool is_central = readout.counters.contrast == 0 && std::abs(readout.counters.line - 18) < 8;
    return is_imaging(readout) && !is_central && (readout.counters.line * 5 + readout.counters.contrast) % 4 != 0;
  });
  // It is complex, and neither orthogonal nor normalised.
  auto basis = std::make_shared<Curves>(Curves{12, {}});
  for (const double time_ms : {35, 70, 160}) {
    for (const double echo_ms : protocol.echo_times_ms)
      basis->values.push_back(phasor(time_ms / 100) * static_cast<float>(time_ms * std::exp(-echo_ms / time_ms)));
  }
  const Result result =
      run(device(), *simulation.scan, {.keep_phase = true, .own = {{"frames", std::string("7,0")}}}, {.basis = basis});
  const Index size = voxels(protocol.matrix);
  ASSERT_EQ(std::ssize(result.images), 2 * size);
  EXPECT_LT(magnitude_error(result.frame(0), full.frame(0)), 0.02);
  EXPECT_LT(magnitude_error(result.frame(1), full.frame(7)), 0.03);
  std::vector<Complex> expanded(size);
  for (Index i = 0; i < 3 * size; ++i)
    expanded[i % size] += result.companions.at("coefficients")[i] * basis->values[i / size * 12 + 7];
  EXPECT_LT(relative_error(expanded, exact(std::vector(result.frame(1).begin(), result.frame(1).end()))), 1e-4);
  EXPECT_LT(worst_median(run(device(), *simulation.scan, {.pipeline = "t2"}).images, full_t2_ms), 0.02);

  EXPECT_THAT(refusal([&] {
                run(device(), *simulation.scan, {.own = {{"frames", std::string("12")}}}, {.basis = basis});
              }),
              HasSubstr("0 to 11"));
  EXPECT_THAT(refusal([&] { run(device(), *simulation.scan, {.pipeline = "sense"}, {.basis = basis}); }),
              HasSubstr("cannot use --basis"));
  std::copy_n(basis->values.begin(), 12, basis->values.begin() + 12);
  EXPECT_THAT(refusal([&] { run(device(), *simulation.scan, {}, {.basis = basis}); }), HasSubstr("independent"));
}

TEST_P(SubspaceTest, T1AndT2SolveSparseSeriesTogetherByThemselves) {
  const Simulation echoes = simulate(series(SeriesKind::echoes, 20, 7));
  EXPECT_LT(worst_median(run(device(), *echoes.scan, {.pipeline = "t2"}).images, echoes.t2_ms, 20), 0.03);
  const Simulation recovery = simulate(series(SeriesKind::look_locker, 500, 1));
  const Result result = run(device(), *recovery.scan, {.pipeline = "t1", .own = {{"look-locker", true}}});
  EXPECT_LT(worst_median(result.images, recovery.t1_ms, 20), 0.03);
  EXPECT_THAT(result.journal.warnings, testing::IsEmpty());
}

TEST_P(SubspaceTest, InterleavedLinesGiveTheMapsOfAFullScanThoughNoContrastHasACentre) {
  for (const bool inverts : {false, true}) {
    Protocol protocol{.matrix = {45, 39, 1}, .coils = 8, .acceleration = 1, .snr = 1000, .decays = !inverts};
    for (int i = 1; i <= 12; ++i) {
      inverts ? protocol.inversion_times_ms.push_back(20 * i * i) : protocol.echo_times_ms.push_back(9 * i);
    }
    const Simulation simulation = simulate(protocol);
    remove_readouts(*simulation.scan, [&](const AcquisitionHeader& readout) {
      return is_imaging(readout) && (readout.counters.line + readout.counters.contrast) % 4 != 0;
    });
    const Result result = run(device(), *simulation.scan, {.pipeline = inverts ? "t1" : "t2"});
    EXPECT_LT(worst_median(result.images, inverts ? simulation.t1_ms : simulation.t2_ms), 0.05) << inverts;
  }
}

TEST_P(SubspaceTest, TheFramesDependOnTheSpanOfTheBasisAlone) {
  const Simulation simulation = simulate(series(SeriesKind::echoes, 12, 7));
  const auto basis = std::make_shared<Curves>(simulation.basis);
  const Result first = run(device(), *simulation.scan, {}, {.basis = basis});
  std::rotate(basis->values.begin(), basis->values.begin() + basis->frames, basis->values.end());
  for (Index t = 0; t < basis->frames; ++t) basis->values[t] += basis->values[basis->frames + t] * phasor(0.2);
  EXPECT_LT(relative_error(run(device(), *simulation.scan, {}, {.basis = basis}).images, exact(first.images)), 2e-3);
}

TEST(PooledContrasts, ShowTheirGradientDelaysAndNoOthers) {
  for (const auto& kind :
       {std::tuple(SeriesKind::echoes, 20, 5, "t2"), std::tuple(SeriesKind::fingerprinting, 300, 1, "mrf")}) {
    const Simulation simulation = simulate({.trajectory = TrajectoryKind::radial,
                                            .matrix = {32, 32, 1},
                                            .coils = 4,
                                            .readouts = std::get<2>(kind),
                                            .repetitions = std::get<1>(kind),
                                            .snr = 1000,
                                            .series = std::get<0>(kind)});
    const Options options{.pipeline = std::get<3>(kind)};
    Journal journal;
    EXPECT_TRUE(plan_job(*simulation.scan, options, {}, journal).layout.delays.empty());
    // The samples of each spoke come one place late, which is half a cycle.
    edit(*simulation.scan, [](auto& /*header*/, auto& /*trajectory*/, auto& samples) {
      std::rotate(samples.begin(), samples.end() - 1, samples.end());
    });
    plan_job(*simulation.scan, options, {}, journal);
    EXPECT_LT(distance(std::get<Vector>(journal.choices.at("gradient_delay_cycles")), {-0.5, -0.5, 0}), 0.02);
  }
}

TEST_P(SubspaceTest, FingerprintsAreMatchedByTheScheduleOrByAGivenDictionary) {
  Protocol protocol = series(SeriesKind::fingerprinting, 300, 12);
  protocol.trajectory = TrajectoryKind::spiral;
  protocol.dwell_us = 30;
  protocol.off_resonance_hz = 40;
  const EngineCase with_field{"", protocol, {}};
  const Simulation simulation = with_field.scan();
  SideInputs inputs = with_field.inputs(simulation);
  const auto expect_maps = [&](const Result& result) {
    EXPECT_LT(worst_median(result.images, simulation.t1_ms, 20), 0.03);
    EXPECT_LT(worst_median(result.companions.at("t2"), simulation.t2_ms, 20), 0.03);
    EXPECT_THAT(result.journal.warnings, testing::IsEmpty());
  };
  const Options options{
      .pipeline = "mrf", .reading = {.field_sign = -1}, .coefficients = 5, .field_units = FieldUnits::hertz};
  expect_maps(run(device(), *simulation.scan, options, inputs));

  const Schedule schedule = std::exchange(simulation.scan->header.schedule, {});
  EXPECT_THAT(refusal([&] { run(device(), *simulation.scan, options, inputs); }), HasSubstr("--schedule"));
  inputs.dictionary =
      std::make_shared<Dictionary>(simulate_dictionary(device(), {schedule, std::vector<double>(300, 2), 20}, 20));
  expect_maps(run(device(), *simulation.scan, options, inputs));
}

TEST_P(SubspaceTest, DimTissueBesideBrightKeepsItsOwnTimesAfterFewIterations) {
  const Simulation simulation = simulate({.trajectory = TrajectoryKind::spiral,
                                          .matrix = {128, 128, 1},
                                          .coils = 6,
                                          .acceleration = 1,
                                          .readouts = 200,
                                          .repetitions = 500,
                                          .snr = 1000,
                                          .series = SeriesKind::fingerprinting});
  // The skull is a sixth as bright as the scalp, and a few voxels thick.
  ASSERT_GT(std::ranges::count(simulation.t2_ms, 40), 200);
  const Result result = run(device(), *simulation.scan, {.pipeline = "mrf"});
  EXPECT_LT(worst_median(result.images, simulation.t1_ms, 50), 0.03);
  EXPECT_LT(worst_median(result.companions.at("t2"), simulation.t2_ms, 50), 0.03);
  EXPECT_LE(result.journal.solves.front().residuals.size(), 60);
}

TEST_P(SubspaceTest, NoiseStaysOutOfTheMapsOfADenseScan) {
  Protocol protocol = series(SeriesKind::fingerprinting, 300, 1);
  protocol.matrix = {64, 64, 1};
  protocol.snr = 60;
  const Simulation simulation = simulate(protocol);
  const Result result = run(device(), *simulation.scan, {.pipeline = "mrf"});
  double white_matter_error = 0;
  Index in_air = 0;
  for (std::size_t i = 0; i < simulation.t2_ms.size(); ++i) {
    const float t2_ms = result.companions.at("t2")[i].re;
    if (simulation.t2_ms[i] == 62) white_matter_error += std::abs(t2_ms / 62 - 1);
    if (power(simulation.truth.values[i]) == 0 && t2_ms > 0) ++in_air;
  }
  EXPECT_LT(white_matter_error / static_cast<double>(std::ranges::count(simulation.t2_ms, 62)), 0.15);
  EXPECT_LT(in_air, 20);
  EXPECT_THAT(result.journal.warnings, testing::IsEmpty());
}

TEST(SimulatedSeries, HaveTrueTimesOnlyWhereOneTissueFillsTheVoxel) {
  const Simulation simulation = simulate({.trajectory = TrajectoryKind::radial,
                                          .matrix = {96, 96, 1},
                                          .coils = 1,
                                          .readouts = 1,
                                          .repetitions = 8,
                                          .series = SeriesKind::echoes});
  // Edges pass through the brightness of the ventricles, which lie near the middle.
  Index ventricles = 0;
  for (Index i = 0; i < std::ssize(simulation.t2_ms); ++i) {
    if (simulation.t2_ms[i] != 300) continue;
    ++ventricles;
    EXPECT_NEAR(i % 96, 48, 15);
    EXPECT_NEAR(magnitude(simulation.truth.values[i]), 0.22, 0.006);
  }
  EXPECT_GT(ventricles, 100);
}

TEST_P(SubspaceTest, RepeatedAveragesChangeOnlyTheDefaultLambda) {
  Protocol protocol = series(SeriesKind::echoes, 12, 7);
  protocol.snr = 100;
  const Simulation simulation = simulate(protocol);
  const SideInputs inputs{.basis = std::make_shared<Curves>(simulation.basis)};
  MemorySource& scan = *simulation.scan;
  const float lambda = run(device(), scan, {}, inputs).journal.solves.front().lambda;
  const Result once = run(device(), scan, {.lambda = lambda}, inputs);
  for (Index i = 0, count = std::ssize(scan.index); i < count; ++i) {
    AcquisitionHeader readout = scan.index[i];
    readout.counters.average = 1;
    if (is_imaging(readout)) scan.append(readout, scan.trajectories[i], scan.samples[i]);
  }
  EXPECT_NEAR(run(device(), scan, {}, inputs).journal.solves.front().lambda / lambda, 0.5, 0.01);
  const Result twice = run(device(), scan, {.lambda = lambda}, inputs);
  EXPECT_LT(magnitude_error(twice.images, once.images), 1e-3);
}

TEST_P(SubspaceTest, SpokesAreSortedByTheBreathingThatTheyShow) {
  for (const Shape& matrix : {Shape{32, 32, 1}, Shape{20, 20, 4}}) {
    const Simulation simulation = simulate(breathing(matrix));
    const Result result = run(device(), *simulation.scan, {.reading = {.motion_states = 3}});
    EXPECT_THAT(depths(simulation, 3), testing::ElementsAre(testing::Lt(0.06), testing::_, testing::Gt(0.8)));
    EXPECT_EQ(result.choice("regularizer"), "temporal-tv");
    EXPECT_LT(magnitude_error(result.frame(0), simulation.truth.values), 0.06);
    EXPECT_GT(magnitude_error(result.frame(2), simulation.truth.values), 0.2);
  }
  const Simulation simulation = simulate(breathing({32, 32, 1}));
  const Result result = run(device(), *simulation.scan, {.reading = {.spokes_per_frame = 120, .motion_states = 3}});
  ASSERT_EQ(result.job.layout.frames.size(), 6);
  EXPECT_LT(magnitude_error(result.frame(3), simulation.truth.values), 0.08);
}

TEST_P(SubspaceTest, AStoredWaveformServesAndAStillObjectGetsNoStates) {
  Protocol protocol = breathing({24, 24, 1});
  protocol.breathing_mm = 1e-6;
  for (protocol.seed = 1; protocol.seed < 6; ++protocol.seed) {
    const Simulation still = simulate(protocol);
    // Neither the approach to a steady state nor a heart is breathing.
    edit(*still.scan, [](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
      const double time_s = readout.time_stamp / 400.0;
      for (Complex& sample : samples)
        sample = sample * static_cast<float>(1 + std::exp(-time_s / 3) + 0.01 * std::sin(7.5 * time_s));
    });
    EXPECT_THAT(refusal([&] { run(device(), *still.scan, {.reading = {.motion_states = 3}}); }),
                HasSubstr("no breathing"));
  }
  const Simulation simulation = simulate(protocol);
  Waveform belt{0, 120e3, {}};
  for (std::size_t i = 0; i < simulation.breathing.size(); ++i) {
    if (is_imaging(simulation.scan->index[i]))
      belt.values.push_back(std::llround(3000 - 1000 * simulation.breathing[i]));
  }
  simulation.scan->waveforms = {belt};
  EXPECT_EQ(run(device(), *simulation.scan, {.reading = {.motion_states = 3}}).choice("breathing"), "waveform");
  EXPECT_THAT(depths(simulation, 3), testing::ElementsAre(testing::Lt(0.02), testing::_, testing::Gt(0.8)));
}

}  // namespace
}  // namespace mrirecon::test
