// Which counter means what, how a cine is completed, and what a scan that stops short says.

#include <gmock/gmock.h>

#include "support/epi_scan.hpp"
#include "support/synthetic.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class CounterTest : public testing::Test {
 protected:
  /// Acquires all lines again, scaled, with the counters that `label` sets.
  void acquire_again(float scale, const std::function<void(AcquisitionHeader&)>& label) {
    repeat_readouts(scan_, lines, [&](AcquisitionHeader& readout, std::vector<Complex>& samples) {
      multiply_samples(samples, {scale, 0});
      label(readout);
    });
  }

  /// The brightness of each frame, relative to the truth.
  std::vector<double> scales(const Options& options = {}) {
    const Result result = run(scan_, options);
    std::vector<double> found(result.job.layout.frames.size());
    for (Index f = 0; f < std::ssize(found); ++f)
      found[f] = brightness(result.frame(f), simulation_.truth.values, [](Index /*voxel*/) { return true; });
    return found;
  }

  static auto are_near(const std::vector<double>& expected, double tolerance = 1e-3) {
    return testing::Pointwise(testing::DoubleNear(tolerance), expected);
  }

  static constexpr std::size_t lines = 18;
  Simulation simulation_ = simulate({.matrix = {20, lines, 1}, .coils = 2, .acceleration = 1, .snr = 0});
  MemorySource& scan_ = *simulation_.scan;
  CounterLimits& limits_ = scan_.header.encodings[0].limits;
};

TEST_F(CounterTest, ADiffusionWeightingIsNeverAveraged) {
  acquire_again(0.5F, [](AcquisitionHeader& readout) { readout.counters.average = 1; });
  acquire_again(2, [](AcquisitionHeader& readout) { readout.counters.set = 1; });
  acquire_again(3, [](AcquisitionHeader& readout) { readout.counters.set = readout.counters.average = 1; });
  scan_.header.diffusion_counter = "average";
  scan_.header.diffusion = {{0, {}}, {1000, {1, 0, 0}}};
  EXPECT_THAT(scales(), are_near({1, 2, 0.5, 3}));
  EXPECT_EQ(scan_.header.diffusion_counter, "set");
  EXPECT_THAT(scan_.header.diffusion, testing::Pointwise(testing::Truly([](const auto& pair) {
                                                           return std::get<0>(pair).b_value == std::get<1>(pair);
                                                         }),
                                                         {0, 0, 1000, 1000}));
}

TEST_F(CounterTest, TheAxisOptionOverridesTheHeaderAndMaySwapCounters) {
  acquire_again(3, [](AcquisitionHeader& readout) { readout.counters.average = 1; });
  acquire_again(5, [](AcquisitionHeader& readout) { readout.counters.set = 1; });
  scan_.header.diffusion_counter = "average";
  using enum Counter;
  EXPECT_THAT(scales({.reading = {.axes = {{average, average}}}}), are_near({2, 5}));
  EXPECT_THAT(scales({.reading = {.axes = {{average, set}, {set, average}}}}), are_near({3, 3}));
}

TEST_F(CounterTest, EchoesWithoutACounterAreNumberedByTheirOrder) {
  for (const float scale : {0.6F, 0.3F}) acquire_again(scale, [](AcquisitionHeader& /*readout*/) {});
  limits_.contrast = 1;
  EXPECT_THAT(refusal([&] { run(scan_); }), HasSubstr("2 echoes"));
  limits_.contrast = 2;
  EXPECT_THAT(scales(), are_near({1, 0.6, 0.3}));
}

TEST(FittedTimes, MayLieAlongAnotherCounter) {
  const Simulation simulation =
      simulate({.matrix = {20, 18, 1}, .coils = 2, .acceleration = 1, .inversion_times_ms = {100, 400, 1200, 3000}});
  const std::vector<Complex> expected = run(*simulation.scan, {.pipeline = "t1"}).images;
  for (const auto counter : {&Counters::set, &Counters::phase}) {
    for (AcquisitionHeader& readout : simulation.scan->index)
      std::swap(readout.counters.contrast, readout.counters.*counter);
    simulation.scan->header.encodings[0].limits.contrast = 0;
    EXPECT_LT(relative_error(run(*simulation.scan, {.pipeline = "t1"}).images, exact(expected)), 1e-6);
  }
}

TEST_F(CounterTest, ARetrospectivelyGatedPhaseLiesAtItsShareOfEachBeat) {
  const auto beating = [](double fraction) { return 1 + 0.3 * std::sin(two_pi * fraction); };
  MemorySource gated;
  gated.header = scan_.header;
  gated.header.user_parameters["RetroGatedImages"] = "16";
  std::uint32_t now = 0;
  // Three lines make a segment, and each segment has a beat of its own length.
  for (std::size_t first = 0; const std::uint32_t phases : {20, 26, 17, 23, 29, 19}) {
    for (std::uint32_t tick = 0; tick < 3 * phases; ++tick) {
      gated.append(scan_.index[first + tick % 3], {}, scan_.samples[first + tick % 3]);
      gated.index.back().counters.phase = tick / 3;
      gated.index.back().physiology_stamps[0] = 4 * tick;
      gated.index.back().time_stamp = now += 4;
      multiply_samples(gated.samples.back(), {static_cast<float>(beating(tick / (3.0 * phases))), 0});
    }
    first += 3;
  }
  const Result result = run(gated);
  ASSERT_EQ(result.job.layout.frames.size(), 16U);
  for (int p = 0; p < 16; ++p) {
    std::vector<Complex> expected(simulation_.truth.values.begin(), simulation_.truth.values.end());
    multiply_samples(expected, {static_cast<float>(beating(p / 16.0)), 0});
    EXPECT_LT(magnitude_error(result.frame(p), expected), 0.005) << p;
  }
  const ImageLabel last =
      label_of(gated, result.job.layout.slices[0], result.job.series()[0], result.job.layout.frames[8]);
  EXPECT_EQ(last.readout.physiology_stamps[0], 134U);
}

TEST_F(CounterTest, ALatePhaseBorrowsTheLinesThatShortBeatsLeftOut) {
  for (const int phase : {1, 2}) acquire_again(1, [&](AcquisitionHeader& readout) { readout.counters.phase = phase; });
  remove_readouts(scan_, [](const AcquisitionHeader& readout) {
    return readout.counters.phase == 2 && readout.counters.line / 4 == 2;
  });
  const Result result = run(scan_);
  EXPECT_EQ(noted<Index>(result, "borrowed_readouts"), 4);
  EXPECT_LT(magnitude_error(result.frame(2), simulation_.truth.values), 1e-3);
}

TEST_F(CounterTest, InterleavedPhasesBorrowNothing) {
  for (const int phase : {1, 2, 3})
    acquire_again(1, [&](AcquisitionHeader& readout) { readout.counters.phase = phase; });
  remove_readouts(scan_, [](const AcquisitionHeader& readout) {
    return (readout.counters.phase + readout.counters.line) % 2 == 1;
  });
  EXPECT_FALSE(run(scan_).journal.choices.contains("borrowed_readouts"));
}

TEST_F(CounterTest, AnAbortedScanSaysWhatIsMissing) {
  EXPECT_THAT(run(scan_).journal.warnings, testing::IsEmpty());
  limits_.slices = 5;
  limits_.repetition = 3;
  const Result result = run(scan_);
  EXPECT_THAT(result.journal.warnings.at("missing slices"), HasSubstr("1 of the 5 slices"));
  EXPECT_THAT(result.journal.warnings.at("missing repetitions"), HasSubstr("1 of the 4 repetitions"));

  const Simulation volume = simulate({.matrix = {12, 10, 16}, .coils = 1, .acceleration = 1});
  remove_readouts(*volume.scan, [](const AcquisitionHeader& readout) { return readout.counters.partition > 11; });
  volume.scan->header.encodings[0].limits.partition = 15;
  EXPECT_THAT(run(*volume.scan).journal.warnings.at("missing partitions"), HasSubstr("12 of the 16"));

  const Simulation spirals =
      simulate({.trajectory = TrajectoryKind::spiral, .matrix = {24, 24, 1}, .coils = 2, .readouts = 6});
  spirals.scan->header.encodings[0].limits.line = 7;
  EXPECT_THAT(run(*spirals.scan).journal.warnings.at("missing spokes or interleaves"), HasSubstr("6 of the 8"));
}

TEST(Multiband, IsNotAssumedFromSpareReferencesOnceItIsDenied) {
  const Simulation simulation = simulate({.matrix = {16, 32, 1}, .coils = 3, .calibration_lines = 16, .slices = 2});
  remove_readouts(*simulation.scan,
                  [](const AcquisitionHeader& readout) { return readout.counters.slice == 1 && is_imaging(readout); });
  EXPECT_THAT(refusal([&] { run(*simulation.scan); }), HasSubstr("--multiband 1"));
  EXPECT_EQ(run(*simulation.scan, {.reading = {.multiband = 1}}).job.layout.slices.size(), 1);
}

TEST(Multiband, IsRefusedThoughTheHeaderGivesNoFactor) {
  const Simulation simulation = simulate({.trajectory = TrajectoryKind::epi,
                                          .matrix = {16, 16, 1},
                                          .coils = 2,
                                          .acceleration = 1,
                                          .slices = 4,
                                          .repetitions = 3});
  MemorySource& scan = *simulation.scan;
  scan.header.encodings[0].limits.slices = 4;
  const auto message = [&](std::optional<Index> factor) {
    return refusal([&] { run(scan, {.reading = {.multiband = factor}}); });
  };
  const auto keep_two_slices_from = [&](int repetition) {
    remove_readouts(scan, [&](const AcquisitionHeader& readout) {
      return readout.counters.slice > 1 && readout.counters.repetition >= repetition;
    });
  };
  keep_two_slices_from(2);
  EXPECT_EQ(message({}), "") << "a scan may be aborted halfway through a repetition";
  for (const int repetition : {1, 0}) {
    keep_two_slices_from(repetition);
    EXPECT_THAT(message({}), HasSubstr("multiband"));
    EXPECT_EQ(message(1), "");
  }
}

}  // namespace
}  // namespace mrirecon::test
