// Scans as converters really write them must give the image of the clean scan, or a message that names the cause.

#include <gmock/gmock.h>

#include <algorithm>

#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class CartesianReading : public testing::Test {
 protected:
  /// With the true maps, so that the phase and the scale are judged too.
  Result expect_truth(Options options = {}, double limit = 1e-4) {
    options.pipeline = "direct";
    Result result = run(scan_, options, {&simulation_.coil_maps});
    EXPECT_LT(relative_error(result.frame(0), exact(simulation_.truth.values)), limit);
    return result;
  }

  /// Appends a copy of every readout, changed.
  template <class Change>
  void add_copies(const Change& change) {
    for (std::size_t i = 0, count = scan_.index.size(); i < count; ++i) {
      scan_.append(AcquisitionHeader(scan_.index[i]), {}, scan_.samples[i]);
      change(scan_.index.back(), scan_.samples.back());
    }
  }

  std::string refusal_message() {
    return refusal([&] { run(scan_); });
  }

  Simulation simulation_ = simulate({.matrix = {20, 17, 1}, .coils = 3, .acceleration = 1, .snr = 0});
  MemorySource& scan_ = *simulation_.scan;
  EncodingSpace& space_ = scan_.header.encodings[0];
};

TEST_F(CartesianReading, ReadoutsThatNothingPlacesAskForTheirSequence) {
  for (AcquisitionHeader& header : scan_.index) header.counters.line = 0;
  for (const char* declared : {"cartesian", "other", "", "spiral"}) {
    space_.trajectory = declared;
    EXPECT_THAT(refusal_message(), HasSubstr("--sequence")) << declared;
  }
  space_.trajectory = "other";
  remove_readouts(scan_,
                  [seen = 0](const AcquisitionHeader& header) mutable { return !is_imaging(header) || seen++ > 0; });
  EXPECT_THAT(refusal_message(), HasSubstr("--sequence"));
}

TEST_F(CartesianReading, LinesInAnyOrderWithNoCentresDirectionsOrLimits) {
  std::ranges::reverse(scan_.index);
  std::ranges::reverse(scan_.samples);
  for (AcquisitionHeader& header : scan_.index) {
    header.centre_sample = 0;
    header.directions = {};
  }
  space_.centre_line.reset();
  const Result result = expect_truth();
  EXPECT_TRUE(result.warned("directions"));
  EXPECT_FALSE(result.job.layout.is_oriented);
}

TEST_F(CartesianReading, CountersAreRelativeToTheCentreOfTheLimits) {
  for (AcquisitionHeader& header : scan_.index) header.counters.line += 40;
  space_.centre_line = 48;
  expect_truth();
}

TEST_F(CartesianReading, FieldOfViewInMetresOrMissing) {
  for (Space* space : {&space_.encoded, &space_.recon})
    space->fov_mm = {space->fov_mm.x / 1000, space->fov_mm.y / 1000, 0.005};
  EXPECT_NEAR(expect_truth().job.layout.grid.voxel_mm.x, 12, 1e-9);
  space_.encoded.fov_mm = space_.recon.fov_mm = {};
  EXPECT_TRUE(expect_truth().warned("fov"));
}

TEST_F(CartesianReading, OversamplingThatTheHeaderOmits) {
  space_.encoded = space_.recon;
  EXPECT_TRUE(expect_truth().warned("readout"));
}

TEST_F(CartesianReading, PhaseOversamplingIsCroppedAboutTheCentre) {
  space_.recon.matrix.y = 12;
  space_.recon.fov_mm.y *= 12.0 / 17;
  const auto middle = std::span(simulation_.truth.values).subspan(40, 240);
  EXPECT_LT(magnitude_error(run(scan_).images, middle), 1e-4);
}

TEST_F(CartesianReading, ASliceThatClaimsTwoPartitions) {
  space_.encoded.matrix.z = space_.recon.matrix.z = 2;
  expect_truth();
}

TEST_F(CartesianReading, SiemensDataAreConjugatedUnlessToldOtherwise) {
  scan_.header.vendor = "siemens healthineers";
  expect_truth({.reading = {.k_sign = -1}});
  for (auto& samples : scan_.samples)
    std::ranges::transform(samples, samples.begin(), [](Complex v) { return conj(v); });
  expect_truth();
  scan_.header.vendor = "other";
  expect_truth({.reading = {.k_sign = 1}});
}

TEST_F(CartesianReading, ReversedReadoutsByEitherConvention) {
  edit(scan_, [](auto& header, auto& /*trajectory*/, auto& samples) {
    header.flags |= bit(Flag::reversed);
    header.centre_sample = 19;
    for (auto line = samples.begin(); line != samples.end(); line += 40) std::reverse(line, line + 40);
  });
  expect_truth();
  scan_.header.vendor = "siemens";
  for (AcquisitionHeader& header : scan_.index) header.centre_sample = 20;
  expect_truth({.reading = {.k_sign = -1}});
}

TEST_F(CartesianReading, DiscardedSamplesAreNeverUsed) {
  edit(scan_, [](auto& header, auto& /*trajectory*/, auto& samples) {
    for (Index channel = 2; channel >= 0; --channel) {
      samples.insert(samples.begin() + 40 * (channel + 1), 2, {NAN, 1e9});
      samples.insert(samples.begin() + 40 * channel, 3, {1e9, NAN});
    }
    header.samples += 5;
    header.centre_sample += 3;
    header.discard_pre = 3;
    header.discard_post = 2;
  });
  expect_truth();
}

TEST_F(CartesianReading, ReadoutsThatAreNotImageDataStayOut) {
  const AcquisitionHeader first = scan_.index[8];
  for (const Flag flag : {Flag::navigator, Flag::phase_correction, Flag::high_priority_feedback, Flag::dummy,
                          Flag::real_time_feedback, Flag::phase_stabilisation_reference, Flag::phase_stabilisation}) {
    scan_.append(first, {}, std::vector<Complex>(120, {500, 0}));
    scan_.index.back().flags = bit(flag);
  }
  scan_.append(first, {}, std::vector<Complex>(40, {500, 0}));
  scan_.index.back().channels = 1;
  scan_.index.back().flags = scan_.index[3].flags = bit(Flag::surface_coil_correction);
  expect_truth();
}

TEST_F(CartesianReading, AveragesAreAveragedEvenWhereOnlySomeLinesHaveThem) {
  add_copies([](auto& header, auto& samples) {
    header.counters.average = 1;
    for (Complex& value : samples) value += {3, 0};
  });
  for (Index line = 0; line < 9; ++line) {
    for (Complex& value : scan_.samples[line]) value -= {3, 0};
  }
  remove_readouts(scan_, [](const auto& header) { return header.counters.average == 1 && header.counters.line >= 9; });
  expect_truth();
}

TEST_F(CartesianReading, FramesRunContrastThenPhaseThenRepetitionThenSet) {
  float gain = 2;
  for (const auto counter : {&Counters::contrast, &Counters::phase, &Counters::repetition, &Counters::set}) {
    add_copies([&](auto& header, auto& samples) {
      header.counters.*counter = 5;
      for (Complex& value : samples) value = value * gain;
    });
    gain *= gain;
  }
  std::ranges::reverse(scan_.index);
  std::ranges::reverse(scan_.samples);
  const Result result = run(scan_);
  ASSERT_EQ(result.job.layout.frames.size(), 16);
  for (int frame = 0; frame < 16; ++frame) {
    EXPECT_NEAR(result.frame(frame)[170].re / result.frame(0)[170].re, 1 << frame, 1e-4 * (1 << frame));
  }
}

TEST_F(CartesianReading, AStoredTrajectoryOverridesOnlyCountersThatContradictIt) {
  edit(scan_, [](auto& header, auto& trajectory, auto& /*samples*/) {
    header.trajectory_columns = 2;
    for (int i = 0; i < 40; ++i)
      trajectory.insert(trajectory.end(),
                        {static_cast<float>(i - 20) / 40, static_cast<float>(header.counters.line - 8) / 17});
  });
  EXPECT_EQ(expect_truth().choice("sampling"), "cartesian");
  for (AcquisitionHeader& header : scan_.index) header.counters.line = 16 - header.counters.line;
  const Result result = run(scan_);
  EXPECT_TRUE(result.warned("trajectory"));
  EXPECT_LT(magnitude_error(result.images, simulation_.truth.values), 0.005);
}

TEST_F(CartesianReading, LinesStoredAsZerosAreSkippedLines) {
  for (std::size_t line = 1; line < 4; line += 2) std::ranges::fill(scan_.samples[line], Complex{});
  EXPECT_EQ(run(scan_).choice("pipeline"), "sense");
}

TEST_F(CartesianReading, ASliceOfZerosIsNotLeftOutInSilence) {
  add_copies([](auto& header, auto& samples) {
    header.counters.slice = 1;
    std::ranges::fill(samples, Complex{});
  });
  EXPECT_TRUE(run(scan_).warned("blank"));
}

TEST_F(CartesianReading, ASliceThatTurnsInItsPlaneIsNoticed) {
  add_copies([](auto& header, auto& /*samples*/) {
    header.counters.repetition = 1;
    header.directions = {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}};
  });
  EXPECT_TRUE(run(scan_).warned("motion"));
}

TEST_F(CartesianReading, TheScannersCentreOverridesASiemensHeaderAndTheUserOverridesBoth) {
  scan_.header.vendor = "siemens";
  space_.centre_line = 6;
  for (AcquisitionHeader& header : scan_.index) header.counters.user[5] = 8;
  EXPECT_TRUE(expect_truth({.reading = {.k_sign = -1}}).warned("centre line"));
  for (AcquisitionHeader& header : scan_.index) header.counters.user[5] = 7;
  EXPECT_FALSE(expect_truth({.reading = {.k_sign = -1, .centre_line = 8}}).warned("centre line"));
}

TEST_F(CartesianReading, LinesThatDifferOnlyInAUserCounterAreNotAveraged) {
  add_copies([](auto& header, auto& samples) {
    header.counters.user[2] = 1;
    for (Complex& value : samples) value = value * -1.0F;
  });
  const Result result = expect_truth();
  EXPECT_EQ(result.job.layout.frames.size(), 2);
  EXPECT_TRUE(result.warned("user counters"));
}

TEST(Oversampling, AlongTheSlabIsCroppedAndReducedResolutionIsInterpolated) {
  const Simulation simulation = simulate({.matrix = {12, 10, 14}, .coils = 1, .acceleration = 1, .snr = 0});
  Space& recon = simulation.scan->header.encodings[0].recon;
  recon.fov_mm.z *= 9.0 / 14;
  recon.matrix = {12, 20, 9};
  const Result result = run(*simulation.scan);
  for (Index i = 0; i < 12 * 10 * 9; ++i) {
    const Shape at = position_in({12, 10, 9}, i);
    const Complex truth = simulation.truth.values[flat_index({12, 10, 14}, at.x, at.y, at.z + 3)];
    ASSERT_NEAR(2 * result.images[flat_index(recon.matrix, at.x, 2 * at.y, at.z)].re, std::sqrt(power(truth)), 1e-3);
  }
}

TEST_F(CartesianReading, RefusalsNameTheCause) {
  scan_.samples[4][7].im = NAN;
  EXPECT_THAT(refusal_message(), HasSubstr("not finite"));
  scan_.index[2].counters.line = 9000;
  EXPECT_THAT(refusal_message(), HasSubstr("far outside"));
  space_.encoded.matrix.y = 70000;
  EXPECT_THAT(refusal_message(), HasSubstr("too large"));

  space_.trajectory = "spiral";
  EXPECT_THAT(refusal_message(), HasSubstr("no trajectory"));

  scan_.index[5].channels = 2;
  EXPECT_THAT(refusal_message(), HasSubstr("acquisition 5 has 2 channels"));
  scan_.index[1].flags = bit(Flag::compression_1);
  EXPECT_THAT(refusal_message(), HasSubstr("compressed"));
  for (AcquisitionHeader& header : scan_.index) header.flags = bit(Flag::noise);
  EXPECT_THAT(refusal_message(), HasSubstr("no imaging readouts"));
}

TEST(Calibration, ASeparateScanGivesMapsAndStaysOutOfTheImage) {
  const Simulation simulation = simulate({.matrix = {40, 48, 1}, .coils = 6, .calibration_lines = 0, .snr = 0});
  const Simulation reference = simulate({.matrix = {40, 48, 1}, .coils = 6, .acceleration = 1, .snr = 0});
  edit(*reference.scan, [&](auto header, auto& /*trajectory*/, auto& samples) {
    if (std::abs(header.counters.line - 24) > 10) return;
    header.flags = bit(Flag::calibration_only);
    header.discard_pre = header.discard_post = 16;
    for (Complex& value : samples) value = value * Complex{0, 7};
    simulation.scan->append(header, {}, samples);
  });
  for (const char* mode : {"separate", ""}) {
    simulation.scan->header.encodings[0].calibration_mode = mode;
    const Result result = run(*simulation.scan);
    EXPECT_EQ(result.choice("calibration"), "separate");
    EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 0.01);
  }
}

TEST(Calibration, LinesThatAlsoServeTheImageMayBeCalledSeparate) {
  const Simulation simulation = simulate({.matrix = {40, 48, 1}, .coils = 6, .snr = 0});
  simulation.scan->header.encodings[0].calibration_mode = "separate";
  EXPECT_LT(magnitude_error(run(*simulation.scan).images, simulation.truth.values), 0.02);
}

TEST(Calibration, MayBeInterleavedAlongSets) {
  const Simulation simulation = simulate({.matrix = {40, 48, 1}, .coils = 6, .acceleration = 1, .snr = 0});
  for (AcquisitionHeader& header : simulation.scan->index) header.counters.set = header.counters.line % 2;
  simulation.scan->header.encodings[0].calibration_mode = "interleaved";
  EXPECT_LT(magnitude_error(run(*simulation.scan).frame(1), simulation.truth.values), 0.02);
}

TEST(Calibration, OfMoreSlicesThanAreImagedIsSimultaneousMultiSlice) {
  const Simulation simulation = simulate({.matrix = {16, 16, 1}, .coils = 2, .acceleration = 1, .slices = 2, .snr = 0});
  for (AcquisitionHeader& header : simulation.scan->index) header.flags = bit(Flag::calibration_only);
  simulation.scan->index.front().flags = 0;
  EXPECT_THAT(refusal([&] { run(*simulation.scan); }), HasSubstr("multi-slice"));
}

TEST(Calibration, InterleavedFramesArePooled) {
  const Simulation simulation = simulate({.matrix = {32, 36, 1}, .coils = 6, .acceleration = 1, .snr = 0});
  for (AcquisitionHeader& header : simulation.scan->index) header.counters.repetition = header.counters.line % 2;
  const Result result = run(*simulation.scan);
  for (const Index frame : {0, 1}) EXPECT_LT(magnitude_error(result.frame(frame), simulation.truth.values), 0.015);
}

TEST(Slices, AreOrderedInSpaceAndNotByCounter) {
  const Simulation simulation = simulate({.matrix = {12, 10, 1},
                                          .coils = 1,
                                          .acceleration = 1,
                                          .slices = 5,
                                          .snr = 0,
                                          .position_mm = {10, -20, 30},
                                          .directions = {{0, 1, 0}, {0, 0, 1}, {-1, 0, 0}}});
  for (AcquisitionHeader& header : simulation.scan->index) header.counters.slice = header.counters.slice * 3 % 5;
  const Result result = run(*simulation.scan);
  EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 1e-4);
  EXPECT_LT(distance(result.job.layout.volume().value().position_of({0, 0, 0}), {20, -140, -70}), 1e-4);

  for (AcquisitionHeader& header : simulation.scan->index) header.position_mm.x += header.counters.slice == 3 ? 1 : 0;
  EXPECT_FALSE(run(*simulation.scan).job.layout.volume().has_value());
}

TEST(AbortedScan, OnlyAShortRepetitionIsWarnedOf) {
  const Simulation simulation = simulate({.matrix = {40, 48, 1}, .coils = 4, .repetitions = 3});
  EXPECT_FALSE(run(*simulation.scan).warned("short repetition"));
  remove_readouts(*simulation.scan,
                  [](const auto& readout) { return readout.counters.repetition == 2 && readout.counters.line > 30; });
  EXPECT_TRUE(run(*simulation.scan).warned("short repetition"));
}

}  // namespace
}  // namespace mrirecon::test
