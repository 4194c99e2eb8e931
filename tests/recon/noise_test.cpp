#include <gtest/gtest.h>

#include "recon/assembly/assembler.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

/// A scan of nothing but noise, in which each channel also picks up the one before it.
Simulation correlated_noise() {
  Simulation simulation = simulate({.matrix = {96, 96, 1}, .coils = 4, .acceleration = 1, .snr = 1e-4});
  edit(*simulation.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    for (std::size_t i = header.samples; i < samples.size(); ++i)
      samples[i] += samples[i - header.samples] * Complex{0.6F, 0.9F};
  });
  return simulation;
}

void expect_white(ScanSource& scan) {
  Journal journal;
  const ScanLayout layout = survey_scan(scan, {}, journal);
  Assembler assembler(scan, layout, {}, journal);
  const Batch unit = assembler.assemble(plan_batches(scan, layout).front(), assembler.whitening());
  const Frame& frame = unit.frames.front();
  const auto channel = [&](Index c) { return std::span(frame.samples.data() + c * frame.size(), frame.size()); };
  const double energy = unit.noise_variance.value() * frame.noise_gain * static_cast<double>(frame.size());
  for (Index a = 0; a < 4; ++a) {
    for (Index b = 0; b < 4; ++b)
      EXPECT_LT(std::abs(inner_product(channel(a), channel(b)) / energy - (a == b ? 1.0 : 0.0)), 0.05);
  }
}

TEST(Noise, IsWhiteAfterwardsWithThePredictedVariance) { expect_white(*correlated_noise().scan); }

TEST(Noise, IsColouredAgainInWrittenCoilImages) {
  const Simulation simulation = correlated_noise();
  const Options each_coil{.pipeline = "coil-images", .keep_phase = true};
  const std::vector<Complex> restored = run(*simulation.scan, each_coil).images;
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) { return readout.has_any(Flag::noise); });
  EXPECT_LT(relative_error(restored, exact(run(*simulation.scan, each_coil).images)), 1e-4);
}

TEST(Noise, IsWhiteInConjugatedData) {
  const Simulation simulation = correlated_noise();
  simulation.scan->header.vendor = "siemens";
  expect_white(*simulation.scan);
}

TEST(Noise, FollowsTheDwellTimeAndTheReceiversBandwidth) {
  const Simulation simulation = correlated_noise();
  simulation.scan->header.relative_noise_bandwidth = 0.5;
  edit(*simulation.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    if (!header.has_any(Flag::noise)) return;
    header.dwell_us *= 8;
    for (Complex& value : samples) value = value * 0.25F;
  });
  expect_white(*simulation.scan);
}

TEST(Noise, ADeadChannelDoesNoHarm) {
  const Simulation simulation = simulate({.matrix = {32, 32, 1}, .coils = 5, .snr = 300});
  edit(*simulation.scan,
       [](auto& header, auto& /*trajectory*/, auto& samples) { samples.resize(++header.channels * header.samples); });
  const Result result = run(*simulation.scan);
  EXPECT_TRUE(result.warned("silent channel"));
  EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 0.015);
}

TEST(Noise, ALiveChannelThatIsSilentInTheNoiseScanIsNotAmplified) {
  const Simulation simulation = simulate({.matrix = {32, 32, 1}, .coils = 5, .snr = 300});
  edit(*simulation.scan, [](auto& header, auto& /*trajectory*/, auto& samples) {
    if (header.has_any(Flag::noise)) std::fill_n(samples.begin(), header.samples, Complex{});
  });
  EXPECT_LT(magnitude_error(run(*simulation.scan).images, simulation.truth.values), 0.015);
}

TEST(Noise, IsEstimatedWithoutANoiseScan) {
  Protocol protocol{.matrix = {96, 96, 1}, .snr = 30};
  const Options plain{.regularizers = {{"l2"}}};
  const float measured = run(*simulate(protocol).scan, plain).journal.solves[0].lambda;
  protocol.noise_scan = false;
  EXPECT_NEAR(run(*simulate(protocol).scan, plain).journal.solves[0].lambda / measured, 1, 0.15);
}

}  // namespace
}  // namespace mrirecon::test
