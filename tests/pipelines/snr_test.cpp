// SNR units and g-factors, against scans that are really repeated with other noise.

#include <gmock/gmock.h>

#include "support/on_device.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;

/// Each channel also picks up the one before it.
Simulation coupled(const Protocol& protocol) {
  Simulation simulation = simulate(protocol);
  edit(*simulation.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    for (std::size_t i = header.samples; i < samples.size(); ++i)
      samples[i] += samples[i - header.samples] * Complex{0.3F, 0.4F};
  });
  return simulation;
}

/// Of each voxel over the frames: the variances of its real and imaginary parts.
std::vector<Complex> variances(const Result& result) {
  const Index frames = std::ssize(result.job.layout.frames);
  std::vector<Complex> spread(result.frame(0).size());
  for (std::size_t voxel = 0; voxel < spread.size(); ++voxel) {
    Complex mean{0, 0};
    for (Index f = 0; f < frames; ++f) mean += result.frame(f)[voxel] * (1 / static_cast<float>(frames));
    for (Index f = 0; f < frames; ++f) {
      const Complex off = result.frame(f)[voxel] - mean;
      spread[voxel] += Complex{off.re * off.re, off.im * off.im} * (1 / static_cast<float>(frames - 1));
    }
  }
  return spread;
}

using SnrTest = OnDevice;
ON_EVERY_DEVICE(Recon, SnrTest);

TEST_P(SnrTest, EachPartOfTheNoiseHasADeviationOfOne) {
  const std::vector<std::pair<Protocol, const char*>> cases{{{.acceleration = 1}, "direct"},
                                                            {{.acceleration = 3}, "sense"},
                                                            {{.acceleration = 2}, "grappa"},
                                                            {{.trajectory = spiral, .acceleration = 1}, "direct"},
                                                            {{.trajectory = spiral}, "sense"}};
  for (auto each : cases) {
    each.first.matrix = {40, 48, 1};
    each.first.coils = 6;
    each.first.repetitions = 4;
    each.first.calibration_lines = 16;
    const Simulation simulation = coupled(each.first);
    // Coil maps estimated anew for each repetition would move its phase.
    for (AcquisitionHeader& readout : simulation.scan->index) {
      if (!readout.has_any(Flag::noise)) readout.flags = 0;
    }
    const std::vector<Complex> spread = variances(run(
        device(), *simulation.scan, {.pipeline = each.second, .keep_phase = true, .snr_units = true, .replicas = 60}));
    Complex sum{0, 0};
    for (const Complex value : spread) sum += value * (1 / static_cast<float>(spread.size()));
    EXPECT_NEAR(std::sqrt(sum.re), 1, 0.05) << each.second;
    EXPECT_NEAR(std::sqrt(sum.im), 1, 0.05) << each.second;
  }
}

TEST_P(SnrTest, TheGFactorMatchesRepeatedScans) {
  for (const char* pipeline : {"sense", "grappa"}) {
    Protocol protocol{
        .matrix = {24, 48, 1}, .coils = 6, .acceleration = 3, .calibration_lines = 0, .repetitions = 400, .snr = 300};
    // One clean reference, so that the repetitions differ in nothing but their noise.
    const auto scan_of = [&](Index acceleration, Index repetitions) {
      protocol.acceleration = acceleration;
      protocol.repetitions = repetitions;
      Simulation simulation = simulate(protocol);
      simulation.scan->header.encodings[0].calibration_mode = "separate";
      edit(*simulate({.matrix = protocol.matrix, .coils = 6, .acceleration = 1, .snr = 0}).scan,
           [&](auto header, auto& /*trajectory*/, auto& samples) {
             header.flags = bit(Flag::calibration_only);
             if (std::abs(header.counters.line - 24) < 13) simulation.scan->append(header, {}, samples);
           });
      return simulation;
    };
    const Options options{.pipeline = pipeline, .combination = Combination::maps, .keep_phase = true};
    const std::vector<Complex> accelerated = variances(run(device(), *scan_of(3, 400).scan, options));
    const std::vector<Complex> full = variances(run(device(), *scan_of(1, 400).scan, options));
    const Simulation once = scan_of(3, 1);
    Options with_map = options;
    with_map.g_factor = true;
    const std::vector<Complex> map = run(device(), *once.scan, with_map).companions.at("gfactor");

    double error = 0;
    double inside = 0;
    float largest = 0;
    for (std::size_t i = 0; i < map.size(); ++i) {
      if (power(once.truth.values[i]) < 0.01) continue;
      const double measured = std::sqrt((accelerated[i].re + accelerated[i].im) / (3 * (full[i].re + full[i].im)));
      error += std::pow(map[i].re / measured - 1, 2);
      largest = std::max(largest, map[i].re);
      ++inside;
    }
    RecordProperty(std::string("rms_error_") + pipeline, std::to_string(std::sqrt(error / inside)));
    EXPECT_LT(std::sqrt(error / inside), 0.1) << pipeline;
    EXPECT_GT(largest, 1.3) << pipeline;
  }
}

TEST(Snr, AFullScanHasAGFactorOfOneAndItsSnrIsTheSimulatedOne) {
  const Simulation simulation = simulate({.matrix = {40, 48, 1}, .coils = 4, .acceleration = 1, .snr = 500});
  const Result result = run(*simulation.scan, {.snr_units = true, .g_factor = true});
  HostArray<Complex> expected = simulation.truth.values;
  for (Complex& value : expected) value = value * (500 * std::sqrt(2.0F));
  EXPECT_LT(magnitude_error(result.images, expected), 0.02);
  for (const Complex value : result.companions.at("gfactor")) ASSERT_NEAR(value.re, 1, 1e-4);
}

TEST(Snr, NeedsANoiseScan) {
  EXPECT_THAT(refusal([] {
                run(*simulate({.matrix = {16, 16, 1}, .noise_scan = false}).scan, {.snr_units = true});
              }),
              testing::HasSubstr("--noise"));
}

TEST(NoiseInAnotherFile, IsMatchedByCoilNameOrRefused) {
  const Simulation simulation = coupled({.matrix = {32, 32, 1}, .coils = 3, .acceleration = 1});
  MemorySource& scan = *simulation.scan;
  const std::vector<Complex> expected = run(scan).images;
  MemorySource noise;
  noise.header = scan.header;
  scan.header.coil_names = {"a", "b", "c"};
  scan.header.noise_measurement = "17";
  noise.header.coil_names = {"c", "a", "b"};
  edit(scan, [&](auto& header, auto& /*trajectory*/, auto samples) {
    std::rotate(samples.begin(), samples.end() - header.samples, samples.end());
    if (header.has_any(Flag::noise)) noise.append(header, {}, samples);
  });
  remove_readouts(scan, [](const AcquisitionHeader& readout) { return readout.has_any(Flag::noise); });
  EXPECT_TRUE(run(scan).warned("noise"));
  EXPECT_LT(magnitude_error(run(scan, {}, {.noise = &noise}).images, expected), 1e-5);

  const auto snr_at_centre = [&](std::optional<double> dwell_us) {
    return run(scan, {.reading = {.noise_dwell_us = dwell_us}, .snr_units = true}, {.noise = &noise})
        .images[16 * 32 + 16]
        .re;
  };
  EXPECT_NEAR(snr_at_centre({}) / snr_at_centre(20), 2, 1e-3);
  noise.header.details["measurementID"] = "18";
  EXPECT_TRUE(run(scan, {}, {.noise = &noise}).warned("noise measurement"));
  noise.header.coil_names[1] = "z";
  EXPECT_THAT(refusal([&] { run(scan, {}, {.noise = &noise}); }), testing::HasSubstr("lacks the coil 'a'"));
  EXPECT_THAT(refusal([&] { run(scan, {}, {.noise = &scan}); }), testing::HasSubstr("no noise readouts"));
}

}  // namespace
}  // namespace mrirecon::test
