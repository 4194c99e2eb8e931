// What is estimated from the data must mend a disturbed scan, and leave a clean one alone.

#include <gmock/gmock.h>

#include "support/epi_scan.hpp"
#include "support/synthetic.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
constexpr Correction off = Correction::none;

Options switching(const Corrections& corrections) { return {.reading = {.corrections = corrections}}; }

TEST(Ghosts, AnyPhaseIsFoundWhereShotsInterleave) {
  for (const double turns : {0.0, 0.2, 0.25, 0.35, 0.5, 0.7}) {
    EXPECT_LT(error_against_truth(simulate_epi({.shots = 2, .delay_us = 0, .eddy_phase = turns, .navigators = false})),
              0.02)
        << turns;
  }
}

TEST(Ghosts, ASingleShotIsWarnedOfIfItsPhaseMayBeTheOpposite) {
  for (const double turns : {0.06, 0.2, 0.3, 0.35, 0.68}) {
    const Simulation simulation = simulate_epi({.eddy_phase = turns, .navigators = false});
    const auto warnings = run(*simulation.scan).journal.warnings;
    EXPECT_EQ(warnings.contains("ghost phase"), turns > 0.25) << turns;
  }
}

TEST(Ghosts, AnObjectThatLiesAcrossTheBorderStaysThere) {
  const Simulation simulation = simulate_epi({.ramps = false, .delay_us = 0, .eddy_phase = 0, .navigators = false});
  for (std::size_t i = 0; i < simulation.scan->index.size(); ++i) {
    for (Complex& value : simulation.scan->samples[i])
      value = value * (simulation.scan->index[i].counters.line % 2 == 0 ? 1.0F : -1.0F);
  }
  const Journal journal = run(*simulation.scan).journal;
  EXPECT_EQ(std::get<double>(journal.choices.at("ghost_phase_degrees")), 0);
  EXPECT_FALSE(journal.warnings.contains("ghost phase"));
}

TEST(Ghosts, AreFoundInTheImageWhereThereAreNoNavigators) {
  for (const bool ramps : {false, true}) {
    const Simulation simulation = simulate_epi({.ramps = ramps, .navigators = false});
    EXPECT_LT(error_against_truth(simulation), 0.012) << ramps;
    EXPECT_GT(error_against_truth(simulation, switching({.ghosts = off})), 0.05);
  }
  EXPECT_LT(error_against_truth(simulate_epi({.acceleration = 2, .navigators = false})), 0.03);
}

TEST(Ghosts, AreRemovedFromLinesThatWereTurnedAroundAndNotFlagged) {
  for (const bool navigators : {false, true}) {
    const Simulation simulation = simulate_epi({.navigators = navigators});
    edit(*simulation.scan, [](auto& readout, auto& /*trajectory*/, auto& samples) {
      for (auto row = samples.begin(); readout.has_any(Flag::reversed) && row != samples.end(); row += readout.samples)
        std::reverse(row, row + readout.samples);
      readout.flags &= ~bit(Flag::reversed);
    });
    EXPECT_LT(error_against_truth(simulation), 0.012) << navigators;
  }
}

TEST(Ghosts, AreRemovedFromAStoredTrajectory) {
  for (const bool navigators : {false, true}) {
    const Simulation simulation = simulate_epi({.ramps = false, .navigators = navigators});
    edit(*simulation.scan, [](auto& readout, auto& trajectory, auto& /*samples*/) {
      readout.trajectory_columns = 2;
      for (int i = 0; i < 80; ++i)
        trajectory.insert(trajectory.end(), {static_cast<float>(readout.has_any(Flag::reversed) ? 40 - i : i - 40) / 80,
                                             static_cast<float>(readout.counters.line - 18) / 36});
      readout.flags &= ~bit(Flag::reversed);
    });
    simulation.scan->header.encodings[0].encoded = simulation.scan->header.encodings[0].recon;
    EXPECT_LT(error_against_truth(simulation), 0.015) << navigators;
    EXPECT_GT(error_against_truth(simulation, switching({.ghosts = off})), 0.05);

    MemorySource& scan = *simulation.scan;
    scan.header.encodings[0].calibration_mode = "separate";
    for (std::size_t i = scan.index.size(); i-- > 0;) {
      AcquisitionHeader reference = scan.index[i];
      if (!is_imaging(reference)) continue;
      reference.flags = bit(Flag::calibration_only);
      reference.trajectory_columns = 0;
      scan.append(reference, {}, std::vector(scan.samples[i]));
    }
    EXPECT_THAT(refusal([&] { run(scan); }), testing::HasSubstr("lacks its trajectory"));
  }
}

TEST(Drift, IsMeasuredFromTheFirstShotAndUndone) {
  const Simulation simulation = simulate_epi({});
  constexpr double turns_per_line = 0.02;
  int line = 0;
  repeat_readouts(*simulation.scan, 39, [&](AcquisitionHeader& readout, std::vector<Complex>& samples) {
    readout.counters.repetition = 1;
    multiply_samples(samples, phasor(turns_per_line * line++));
  });
  const Result result = run(*simulation.scan);
  EXPECT_NEAR(noted<double>(result, "drift_degrees_per_line"), 360 * turns_per_line, 0.01);
  EXPECT_LT(magnitude_error(result.frame(1), simulation.truth.values), 0.01);
  EXPECT_GT(magnitude_error(run(*simulation.scan, switching({.drift = off})).frame(1), simulation.truth.values), 0.1);
}

/// Makes a turbo spin echo of a Cartesian scan. Each of four echoes has a phase and a delay that grow by `turns`.
void make_echo_train(const Simulation& simulation, double turns) {
  MemorySource& scan = *simulation.scan;
  const Index lines = simulation.truth.shape.y;
  const Index centre =
      std::ranges::find_if(scan.index,
                           [&](const auto& each) { return is_imaging(each) && each.counters.line == lines / 2; }) -
      scan.index.begin();
  for (AcquisitionHeader& readout : scan.index) readout.counters.segment = 4 * Index{readout.counters.line} / lines;
  for (int echo = 0; echo < 4; ++echo) {
    scan.append(AcquisitionHeader(scan.index[centre]), {}, scan.samples[centre]);
    scan.index.back().flags = bit(Flag::phase_correction);
    scan.index.back().counters.segment = echo;
  }
  edit(scan, [&](auto& readout, auto& /*trajectory*/, auto& samples) {
    const int echo = readout.counters.segment - 2;
    if (turns == 0) return;
    AcquisitionHeader late = readout;
    late.centre_sample += echo;
    samples = sample_line(simulation, late);
    multiply_samples(samples, phasor(turns * echo));
  });
}

TEST(EchoPhases, AreTakenFromTheCorrectionEchoes) {
  const Simulation simulation = simulate({.matrix = {40, 36, 1}, .coils = 3, .acceleration = 1, .snr = 0});
  make_echo_train(simulation, 0.15);
  EXPECT_LT(error_against_truth(simulation), 0.02);
  EXPECT_GT(error_against_truth(simulation, switching({.echo_phases = off})), 0.1);
}

TEST(Spikes, ThatRingOrComeInPairsAreRemoved) {
  for (const auto& amplitudes : {std::vector<float>{100, 70, 40, 24, 12}, {100, 0, 0, 90}}) {
    const Simulation simulation = simulate({.matrix = {32, 32, 1}, .coils = 1, .acceleration = 1, .noise_scan = false});
    const std::vector<Complex> clean = run(*simulation.scan).images;
    for (std::size_t i = 0; i < amplitudes.size(); ++i) simulation.scan->samples[4][10 + i].re += amplitudes[i];
    EXPECT_LT(magnitude_error(run(*simulation.scan).images, clean), 0.02);
  }
}

TEST(Spikes, AreRemovedFromEveryKindOfReadout) {
  for (const TrajectoryKind kind : {cartesian, epi, radial, spiral}) {
    const Simulation simulation =
        simulate({.trajectory = kind, .matrix = {32, 32, 1}, .coils = 3, .acceleration = 1, .noise_scan = false});
    const std::vector<Complex> clean = run(*simulation.scan).images;
    MemorySource& scan = *simulation.scan;
    const std::size_t readout = scan.index.size() - 2;
    const Index length = scan.index[readout].samples;
    for (Index channel = 0; channel < 3; ++channel) {
      for (const Index sample : {length * 3 / 4, length * 3 / 4 + 1})
        scan.samples[readout][channel * length + sample] = {100, 60};
    }
    const Result result = run(scan);
    EXPECT_EQ(noted<Index>(result, "readouts_with_spikes"), 1) << name_of(kind);
    EXPECT_LT(magnitude_error(result.images, clean), 0.02) << name_of(kind);
    EXPECT_GT(magnitude_error(run(scan, switching({.spikes = off})).images, clean), 0.05) << name_of(kind);
  }
}

TEST(Spikes, InTheNoiseScanDoNotSpoilTheWhitening) {
  const Simulation simulation = simulate({.matrix = {24, 24, 1}, .coils = 3, .acceleration = 1});
  const std::vector<Complex> clean = run(*simulation.scan, {.snr_units = true}).images;
  simulation.scan->samples[5][700] = {1e4, 0};
  const Result result = run(*simulation.scan, {.snr_units = true});
  EXPECT_EQ(noted<Index>(result, "spikes_in_noise"), 1);
  EXPECT_LT(magnitude_error(result.images, clean), 1e-3);
}

TEST(Spikes, AreNotThePeaksOfATaggedObject) {
  Simulation simulation = simulate({.matrix = {32, 32, 1}, .coils = 1, .acceleration = 1, .snr = 0});
  for (Index i = 0; i < 1024; ++i) {
    const Shape at = position_in(simulation.truth.shape, i);
    simulation.truth.values[i] = {1 + phasor(static_cast<double>(7 * at.x + 9 * at.y) / 32).re, 0};
  }
  simulation.scan->header.encodings[0].encoded = simulation.scan->header.encodings[0].recon;
  edit(*simulation.scan, [&](auto& readout, auto& /*trajectory*/, auto& samples) {
    const std::vector<Complex> oversampled = sample_line(simulation, readout);
    samples.resize(readout.samples = 32);
    readout.centre_sample = 16;
    for (Index i = 0; i < 32; ++i) samples[i] = oversampled[2 * i];
  });
  add_noise(*simulation.scan, 1e-4, 1);
  EXPECT_FALSE(run(*simulation.scan).warned("spikes"));
}

/// Spokes from the centre outward, whose gradient ramps up over `ramp` samples and is `late` samples late.
Simulation centre_out(const Shape& matrix, Index coils, double ramp, double late, double gap_cycles = 0,
                      Index shrink = 1) {
  Simulation simulation = simulate({.trajectory = radial, .matrix = matrix, .coils = coils, .readouts = 1, .snr = 0});
  MemorySource& scan = *simulation.scan;
  for (Index i = 0; shrink > 1 && i < voxels(matrix); ++i) {
    const Shape at = position_in(matrix, i);
    simulation.truth.values[i] = {std::hypot(2 * at.x - matrix.x, 2 * at.y - matrix.y) * static_cast<double>(shrink) <
                                          static_cast<double>(matrix.x)
                                      ? 1.0F
                                      : 0.0F,
                                  0};
  }
  AcquisitionHeader readout = scan.index.front();
  remove_readouts(scan, [](const AcquisitionHeader& /*readout*/) { return true; });
  const auto radius = [&](double sample) {
    sample = std::max(sample, 0.0);
    return (gap_cycles + (sample < ramp ? sample * sample / (4 * ramp) : sample / 2 - ramp / 4)) /
           static_cast<double>(matrix.x);
  };
  readout.samples = static_cast<std::uint16_t>(static_cast<double>(matrix.x) + ramp / 2 - 2 * gap_cycles);
  readout.centre_sample = 0;
  const int spokes = static_cast<int>(matrix.z > 1 ? 3 * matrix.x * matrix.x : 3 * matrix.x);
  for (int spoke = 0; spoke < spokes; ++spoke) {
    const double z = matrix.z > 1 ? 1 - (2 * spoke + 1.0) / spokes : 0;
    const Complex turn = phasor(matrix.z > 1 ? spoke * std::numbers::phi : 1.0 * spoke / spokes) *
                         static_cast<float>(std::sqrt(1 - z * z));
    const KPoint along{turn.re, turn.im, static_cast<float>(z)};
    std::vector<float> stored;
    std::vector<KPoint> points(readout.samples);
    for (int i = 0; i < readout.samples; ++i) {
      for (int axis = 0; axis < readout.trajectory_columns; ++axis) {
        stored.push_back(along[axis] * static_cast<float>(radius(i)));
        points[i][axis] = along[axis] * static_cast<float>(radius(i - late));
      }
    }
    readout.counters.line = spoke;
    scan.append(readout, stored, sample(simulation, points));
  }
  return simulation;
}

TEST(LateStart, OfCentreOutSpokesIsEstimatedAndCorrected) {
  for (const double ramp : {0, 10}) {
    const double on_time = error_against_truth(centre_out({24, 24, 1}, 2, ramp, 0));
    for (const double late : {-0.7, 1.2}) {
      const Simulation simulation = centre_out({24, 24, 1}, 2, ramp, late);
      add_noise(*simulation.scan, 2e-4, 3);
      const Result result = run(*simulation.scan);
      EXPECT_NEAR(noted<double>(result, "gradient_delay_samples"), late, 0.08) << ramp;
      EXPECT_LT(magnitude_error(result.images, simulation.truth.values), on_time + 0.04) << ramp;
    }
  }
}

TEST(LateStart, IsNotFoundInASmallObjectThatIsOnTime) {
  for (const Index shrink : {2, 3, 6}) {
    const Simulation simulation = centre_out({36, 36, 1}, 2, shrink == 3 ? 8 : 0, 0, 0, shrink);
    add_noise(*simulation.scan, 1e-3, shrink);
    EXPECT_FALSE(run(*simulation.scan).journal.choices.contains("gradient_delay_samples")) << shrink;
  }
}

TEST(LateStart, IsFoundWhereTheFirstSampleIsMissing) {
  const Simulation simulation = centre_out({24, 24, 1}, 2, 0, 0.6);
  for (AcquisitionHeader& readout : simulation.scan->index) readout.discard_pre = 1;
  EXPECT_NEAR(noted<double>(run(*simulation.scan), "gradient_delay_samples"), 0.6, 0.08);
}

TEST(DeadTime, ThatLeavesTooWideAGapIsRefused) {
  EXPECT_THAT(refusal([] { run(*centre_out({24, 24, 1}, 1, 0, 0, 2).scan); }), testing::HasSubstr("gap of 2 cycles"));
}

TEST(DeadTime, DoesNotDimTheImage) {
  const Simulation simulation = centre_out({12, 12, 12}, 1, 0, 0, 1.3);
  const std::vector<Complex> whole = run(*centre_out({12, 12, 12}, 1, 0, 0).scan).images;
  const auto is_tissue = [&](Index i) { return power(simulation.truth.values[i]) > 0; };
  EXPECT_NEAR(brightness(run(*simulation.scan).images, whole, is_tissue), 1, 0.03);
}

TEST(Overhang, WidensTheGridOfOversampledSpokes) {
  const Simulation simulation =
      simulate({.trajectory = radial, .matrix = {48, 48, 1}, .coils = 4, .acceleration = 1, .samples = 72, .snr = 0});
  const std::vector<Complex> expected = resize_about_centre(run(*simulation.scan).images, {48, 48, 1}, {34, 34, 1});
  EncodingSpace& space = simulation.scan->header.encodings[0];
  space.encoded = space.recon = {{34, 34, 1}, {170, 170, 5}};
  const Result result = run(*simulation.scan);
  EXPECT_GT(result.job.layout.solved.y, 48);
  EXPECT_LT(magnitude_error(result.images, expected), 0.06);
}

TEST(CleanScans, AreLeftAloneOverSeedsSizesAndNoiseLevels) {
  Random random(17);
  for (unsigned seed = 0; seed < 36; ++seed) {
    const TrajectoryKind kind = std::array{cartesian, epi, radial, spiral}[seed % 4];
    const Index size = random.integer(20, 44);
    const Protocol protocol{.trajectory = kind,
                            .matrix = {size, kind == cartesian || kind == epi ? random.integer(20, 44) : size, 1},
                            .coils = random.integer(1, 5),
                            .acceleration = 1,
                            .repetitions = 2,
                            .snr = 0};
    SCOPED_TRACE(fmt::format("{} with seed {}", name_of(kind), seed));
    const Simulation simulation =
        seed % 8 == 6 ? centre_out({size / 2 + 8, size / 2 + 8, 1}, protocol.coils, seed % 16 == 6 ? 8 : 0, 0)
                      : simulate(protocol);
    MemorySource& scan = *simulation.scan;
    if (kind == cartesian) make_echo_train(simulation, 0);
    repeat_readouts(scan, scan.index.size(), [](AcquisitionHeader& readout, std::vector<Complex>& /*samples*/) {
      readout.counters.average = 1;
    });
    add_noise(scan, std::array{1e-5, 1e-3, 1e-2}[seed % 3], seed);
    Journal journal;
    const Job job = plan_job(scan, {}, {}, journal);
    Assembler assembler(scan, job.layout, {.keeps_averages = true}, journal);
    for (const BatchPlan& plan : job.batches) assembler.assemble(plan, {});
    for (const char* found : {"readouts_with_spikes", "loss_by_averaging", "echo_phase_degrees",
                              "drift_degrees_per_line", "gradient_delay_samples", "object_overhangs"})
      EXPECT_FALSE(journal.choices.contains(found)) << found;
  }
}

TEST(CleanScans, GainNoGhostFromTheSearchForOne) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const Simulation simulation = simulate({.trajectory = epi,
                                            .matrix = {24 + 2 * Index{seed}, 46 - Index{seed}, 1},
                                            .coils = 1 + seed % 4,
                                            .acceleration = 1,
                                            .snr = std::array{5.0, 30.0, 1000.0}[seed % 3],
                                            .seed = seed});
    const std::vector<Complex> expected = run(*simulation.scan).images;
    remove_readouts(*simulation.scan,
                    [](const AcquisitionHeader& readout) { return readout.has_any(Flag::phase_correction); });
    const Result result = run(*simulation.scan);
    EXPECT_LT(magnitude_error(result.images, simulation.truth.values),
              1.05 * magnitude_error(expected, simulation.truth.values) + 0.002)
        << seed;
  }
}

}  // namespace
}  // namespace mrirecon::test
