// Averages that differ in phase must not cancel without a word, and those that agree are added in k-space.

#include <gmock/gmock.h>

#include "support/on_device.hpp"
#include "support/synthetic.hpp"

namespace mrirecon::test {
namespace {

using AverageTest = OnDevice;
ON_EVERY_DEVICE(Recon, AverageTest);

TEST_P(AverageTest, ThoseWithPhasesOfTheirOwnDoNotCancel) {
  for (const Index acceleration : {1, 2}) {
    Simulation simulation =
        simulate({.matrix = {32, 36, 1}, .coils = 6, .acceleration = acceleration, .calibration_lines = 16, .snr = 0});
    const Volumes truth = simulation.truth;
    const std::size_t count = simulation.scan->index.size();
    for (const int average : {1, 2}) {
      for (Index i = 0; i < voxels(truth.shape); ++i) {
        const Shape at = position_in(truth.shape, i);
        simulation.truth.values[i] =
            truth.values[i] * phasor(0.3 * average + static_cast<double>(average * at.y - at.x) / 60);
      }
      repeat_readouts(*simulation.scan, count, [&](AcquisitionHeader& readout, std::vector<Complex>& samples) {
        readout.counters.average = average;
        samples = sample_line(simulation, readout);
      });
    }
    for (const bool keep_phase : {false, true})
      EXPECT_LT(magnitude_error(run(device(), *simulation.scan, {.keep_phase = keep_phase}).images, truth.values), 0.02)
          << acceleration;
    EXPECT_GT(
        magnitude_error(
            run(device(), *simulation.scan, {.reading = {.corrections = {.average_phases = Correction::none}}}).images,
            truth.values),
        0.2);

    // Only the first average has calibration lines, and the last breaks off.
    remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) {
      const Counters& c = readout.counters;
      return (c.average > 0 && !is_imaging(readout)) || (c.average == 2 && c.line > 25);
    });
    const Result result = run(device(), *simulation.scan);
    EXPECT_LT(magnitude_error(result.images, truth.values), 0.03) << acceleration;
    EXPECT_TRUE(result.warned("short average"));
  }
}

/// A scan with a second average, in which a spot of the object has turned by up to this many cycles.
Simulation with_turned_spot(const Protocol& protocol, double turns) {
  Simulation simulation = simulate(protocol);
  const Volumes truth = simulation.truth;
  for (Index i = 0; i < voxels(truth.shape); ++i) {
    const Shape at = position_in(truth.shape, i);
    const double radius = std::hypot(at.x - truth.shape.x / 2 - 3, at.y - truth.shape.y * 3 / 4);
    simulation.truth.values[i] = truth.values[i] * phasor(turns * std::exp(-std::pow(radius / 3.5, 4)));
  }
  MemorySource& scan = *simulation.scan;
  for (std::size_t i = 0, count = scan.index.size(); i < count; ++i) {
    AcquisitionHeader readout = scan.index[i];
    readout.counters.average = 1;
    const std::vector<float> trajectory = scan.trajectories[i];
    std::vector<KPoint> points(readout.samples);
    for (Index j = 0; !trajectory.empty() && j < readout.samples; ++j)
      points[j] = {trajectory[2 * j], trajectory[2 * j + 1], 0};
    scan.append(readout, trajectory,
                trajectory.empty() ? sample_line(simulation, readout) : sample(simulation, points));
  }
  simulation.truth = truth;
  return simulation;
}

TEST(Averages, ASmallPartThatCancelsIsWarnedOf) {
  for (const TrajectoryKind kind : {TrajectoryKind::cartesian, TrajectoryKind::radial}) {
    const Protocol protocol{.trajectory = kind, .matrix = {72, 75, 1}, .coils = 1, .acceleration = 1, .snr = 0};
    const Simulation simulation = with_turned_spot(protocol, 0.4);
    const Result added = run(*simulation.scan);
    EXPECT_TRUE(added.warned("local cancelling")) << name_of(kind);
    const Index spot = flat_index(protocol.matrix, 39, 56, 0);
    const Result apart = run(*simulation.scan, {.reading = {.axes = {{Counter::average, Counter::set}}}});
    EXPECT_LT(magnitude(added.images[spot]), 0.5 * magnitude(apart.frame(1)[spot])) << name_of(kind);
    EXPECT_FALSE(apart.warned("local cancelling")) << name_of(kind);
  }
}

TEST(Averages, ThatDifferByNoiseAloneAreAddedInKSpace) {
  for (const Index coils : {1, 3}) {
    for (const double deviation : {0.0, 1e-3, 0.1, 3.0, 100.0}) {
      const Simulation simulation =
          with_turned_spot({.matrix = {33, 28, 1}, .coils = coils, .acceleration = 1, .snr = 0}, 0);
      if (deviation > 0) add_noise(*simulation.scan, deviation, 5);
      const Result result = run(*simulation.scan);
      EXPECT_FALSE(result.journal.choices.contains("loss_by_averaging") || result.warned("local cancelling"))
          << coils << ", " << deviation;
    }
  }
}

TEST(Averages, StillCancelWhatPhaseCyclingIsMeantTo) {
  for (const auto& artefact : {std::pair{false, 0.0}, {true, 0.0}, {true, 10.3}, {true, 4.5}}) {
    const bool is_fid = artefact.first;
    const Simulation simulation = with_turned_spot({.matrix = {33, 28, 1}, .coils = 2, .acceleration = 1, .snr = 0}, 0);
    MemorySource& scan = *simulation.scan;
    const std::vector<Complex> clean = run(scan).images;
    edit(scan, [&](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
      for (Index i = 0; i < std::ssize(samples); ++i) {
        const float size = is_fid ? 30 * std::exp(-static_cast<float>(i % readout.samples)) : 1;
        samples[i] +=
            phasor(0.25 + 0.5 * readout.counters.average + artefact.second * readout.counters.line / 28) * size;
      }
    });
    const Result result = run(scan);
    EXPECT_LT(magnitude_error(result.images, clean), 1e-4) << artefact.second;
    EXPECT_FALSE(result.warned("local cancelling")) << artefact.second;
  }
}

TEST(Averages, OnDifferentSpokesAreRefusedIfTheyWouldCancel) {
  const Simulation simulation =
      simulate({.trajectory = TrajectoryKind::radial, .matrix = {32, 32, 1}, .coils = 3, .acceleration = 1});
  MemorySource& scan = *simulation.scan;
  const std::vector<Complex> whole = run(scan).images;
  for (AcquisitionHeader& readout : scan.index) readout.counters.average = readout.counters.line % 2;
  EXPECT_LT(relative_error(run(scan).images, exact(whole)), 1e-4);
  edit(scan, [](auto& readout, auto& /*trajectory*/, auto& samples) {
    multiply_samples(samples, phasor(0.3 * readout.counters.average));
  });
  EXPECT_THAT(refusal([&] { run(scan); }), testing::HasSubstr("--axis average=set"));
}

}  // namespace
}  // namespace mrirecon::test
