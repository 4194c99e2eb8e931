#include <gmock/gmock.h>

#include <numeric>

#include "recon/scan/timeline.hpp"
#include "support/engine_cases.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class MultibandTest : public OnDevice {
 protected:
  /// Two groups of three slices, away from the isocentre, on a matrix that the shift does not divide.
  static Protocol usual() {
    return {.trajectory = TrajectoryKind::epi,
            .matrix = {34, 40, 1},
            .coils = 16,
            .acceleration = 1,
            .slices = 6,
            .snr = 400,
            .position_mm = {0, 0, 13.7F},
            .multiband = 3};
  }

  double error_of(const Simulation& simulation, const Options& options = {}, const SideInputs& inputs = {}) {
    result_ = run(device(), *simulation.scan, options, inputs);
    return magnitude_error(result_.frame(0), simulation.truth.values);
  }

  /// Turns the collapsed lines of each blip of a period of three by a phase.
  static void turn_blips(MemorySource& scan,
                         const std::function<double(const AcquisitionHeader&, Index steps)>& turns) {
    edit(scan, [&](AcquisitionHeader& readout, std::vector<float>& /*trajectory*/, std::vector<Complex>& samples) {
      if (!is_imaging(readout)) return;
      const Complex turn = phasor(turns(readout, (readout.counters.line - 20 + 31) % 3 - 1));
      for (Complex& sample : samples) sample = sample * turn;
    });
  }

  Result result_;
};
ON_EVERY_DEVICE(Pipelines, MultibandTest);

TEST_P(MultibandTest, EveryPipelineSeparatesTheSlices) {
  std::vector<Protocol> protocols(4, usual());
  protocols[1].trajectory = TrajectoryKind::cartesian;
  protocols[1].caipi_shift = 4;
  protocols[2].acceleration = protocols[2].multiband = protocols[2].caipi_shift = 2;
  protocols[3].partial_fourier = 0.8;
  for (const Protocol& protocol : protocols) {
    const Simulation simulation = simulate(protocol);
    for (const char* pipeline : {"auto", "grappa", "cs"}) {
      SCOPED_TRACE(fmt::format("{} on protocol {}", pipeline, &protocol - protocols.data()));
      EXPECT_LT(error_of(simulation, {.pipeline = pipeline}), protocol.partial_fourier < 1 ? 0.05 : 0.025);
      EXPECT_THAT(result_.journal.warnings, testing::IsEmpty());
    }
  }
}

TEST_P(MultibandTest, EachSliceHasItsPlaceAndItsTime) {
  const Simulation simulation = simulate(usual());
  simulation.scan->header.vendor = "siemens";
  // As in a Siemens file, the references are numbered in another order than the groups.
  for (AcquisitionHeader& readout : simulation.scan->index) {
    if (is_reference(readout)) readout.counters.slice = (5 * readout.counters.slice + 2) % 6;
  }
  simulation.scan->header.encodings[0].slice_offsets_mm.clear();
  EXPECT_LT(error_of(simulation, {.reading = {.k_sign = -1}}), 0.02);
  const ScanLayout& layout = result_.job.layout;
  EXPECT_LT(distance(layout.volume().value().centre_mm, simulation.geometry.centre_mm), 1e-3);
  EXPECT_THAT(read_timeline(*simulation.scan, layout).slice_ms, testing::ElementsAre(0, 80, 0, 80, 0, 80));
  EXPECT_NEAR(label_of(*simulation.scan, layout.slices[5], result_.job.series()[0], {}).readout.position_mm.z, 23.7,
              1e-4);
}

TEST_P(MultibandTest, EachSliceHasItsOwnGhostCorrection) {
  Protocol protocol = usual();
  protocol.slice_ghost_degrees = 25;
  for (const int sign : {-1, 1}) {
    const Simulation simulation = simulate(protocol);
    edit(*simulation.scan,
         [&](AcquisitionHeader& /*readout*/, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
           for (Complex& sample : samples) sample = sign > 0 ? conj(sample) : sample;
         });
    for (const char* pipeline : {"sense", "grappa"})
      EXPECT_LT(error_of(simulation, {.pipeline = pipeline, .reading = {.k_sign = sign}}), 0.02) << pipeline << sign;
    EXPECT_GT(std::get<double>(result_.journal.choices.at("slice_ghost_degrees")), 10);
  }
}

TEST_P(MultibandTest, TheOriginOfTheBlipsIsFittedWhateverTheContrastOfTheReferences) {
  const auto with_other_references = [] {
    Simulation simulation = simulate(usual());
    Protocol inverted = usual();
    inverted.echo_times_ms = {120};
    inverted.decays = true;
    const Simulation other = simulate(inverted);
    for (std::size_t i = 0; i < other.scan->index.size(); ++i) {
      if (is_reference(other.scan->index[i])) simulation.scan->samples[i] = other.scan->samples[i];
    }
    return simulation;
  };
  EXPECT_LT(error_of(with_other_references()), 0.03);
  EXPECT_EQ(result_.choice("blip_origin"), "isocentre");

  const Simulation corrected = with_other_references();
  const double kz_step = corrected.scan->header.encodings[0].kz_step_per_mm;
  turn_blips(*corrected.scan, [&](const AcquisitionHeader& readout, Index steps) {
    return kz_step * static_cast<double>(steps) * readout.position_mm.z;
  });
  EXPECT_LT(error_of(corrected), 0.03);
  EXPECT_EQ(result_.choice("blip_origin"), "slice");
  EXPECT_GT(error_of(corrected, {.reading = {.corrections = {.blip_origin = BlipOrigin::isocentre}}}), 0.1);

  const Simulation odd = simulate(usual());
  turn_blips(*odd.scan, [](const AcquisitionHeader& /*readout*/, Index steps) { return steps == 0 ? 0.0 : 0.21; });
  EXPECT_LT(error_of(odd), 0.03);
  EXPECT_EQ(result_.choice("blip_origin"), "fitted");
}

TEST_P(MultibandTest, TheBlipsAreFittedToTheUnweightedImageAndNoiseIsNoMisfit) {
  Protocol protocol = usual();
  protocol.diffusion_directions = 1;
  protocol.b_value = 6000;
  protocol.snr = 8;
  const Simulation simulation = simulate(protocol);
  for (AcquisitionHeader& readout : simulation.scan->index) {
    if (!is_reference(readout)) readout.counters.contrast = 1 - readout.counters.contrast;
  }
  std::ranges::reverse(simulation.scan->header.diffusion);
  error_of(simulation);
  EXPECT_EQ(result_.choice("blip_origin"), "isocentre");
  EXPECT_FALSE(result_.warned("blips"));
}

TEST_P(MultibandTest, AShiftThatIsNotStatedOrHasTheOtherSignIsFound) {
  const Simulation simulation = simulate(usual());
  EncodingSpace& space = simulation.scan->header.encodings[0];
  space.kz_step_per_mm = -space.kz_step_per_mm;
  EXPECT_LT(error_of(simulation), 0.02);
  space.kz_step_per_mm = 0;
  space.slice_offsets_mm.clear();
  space.simultaneous_slices = 1;
  EXPECT_THAT(refusal([&] { error_of(simulation); }), HasSubstr("--multiband 3"));
  EXPECT_LT(error_of(simulation, {.reading = {.multiband = 3}}), 0.02);
  EXPECT_EQ(std::get<Index>(result_.journal.choices.at("caipi_shift")), 3);
}

TEST_P(MultibandTest, WhatWouldComeOutWrongIsRefused) {
  const auto message = [&](const std::function<void(MemorySource&)>& change, const Options& options = {}) {
    const Simulation simulation = simulate(usual());
    change(*simulation.scan);
    return refusal([&] { error_of(simulation, options); });
  };
  EXPECT_THAT(message([](MemorySource& /*scan*/) {}, {.pipeline = "direct"}), HasSubstr("cannot separate"));
  EXPECT_THAT(message([](MemorySource& scan) { remove_readouts(scan, is_reference); }),
              HasSubstr("single-band reference"));
  EXPECT_THAT(message([](MemorySource& scan) { scan.header.encodings[0].slice_offsets_mm[1] += 2.5; }),
              HasSubstr("positions"));
  EXPECT_THAT(message([](MemorySource& scan) {
                edit(scan, [](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
                  const Index band = readout.counters.slice / 2;
                  const Complex turn = phasor(-static_cast<double>(band * (readout.counters.line - 20)) / 3);
                  for (Complex& sample : samples) sample = is_reference(readout) ? sample * turn : sample;
                });
              }),
              HasSubstr("carry the shift"));
}

TEST_P(MultibandTest, AFieldMapAndSuppliedMapsServeEachSlice) {
  EngineCase with_field{"", usual(), {}};
  with_field.protocol.slices = 3;
  with_field.protocol.dwell_us = 8;
  with_field.protocol.off_resonance_hz = 50;
  const Simulation simulation = with_field.scan();
  const double distorted = error_of(simulation);
  const double corrected = error_of(simulation, {}, with_field.inputs(simulation));
  EXPECT_LT(corrected, 0.03);
  EXPECT_LT(4 * corrected, distorted);
  with_field.with_maps = true;
  EXPECT_LT(error_of(simulation, {}, with_field.inputs(simulation)), 0.02);
}

TEST_P(MultibandTest, TheGFactorIsThatOfRepeatedScans) {
  Protocol protocol = usual();
  protocol.slices = 3;
  protocol.repetitions = 40;
  const Simulation simulation = simulate(protocol);
  const Result series = run(device(), *simulation.scan);
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) { return readout.counters.repetition > 0; });
  const Result one = run(device(), *simulation.scan, {.snr_units = true, .g_factor = true, .replicas = 48});
  double variance = 0;
  double g_factor = 0;
  double count = 0;
  for (std::size_t i = 0; i < one.images.size(); ++i) {
    if (magnitude(simulation.truth.values[i]) < 0.4) continue;
    const double deviation = magnitude(series.frame(0)[i]) / magnitude(one.images[i]);
    for (Index f = 0; f < 40; f += 2)
      variance += std::pow((magnitude(series.frame(f)[i]) - magnitude(series.frame(f + 1)[i])) / deviation, 2) / 40;
    // A slice that is excited alone has a deviation of 1 / (snr sqrt(2)) in each part, a little more on EPI's ramps.
    g_factor += one.companions.at("gfactor")[i].re / (deviation * protocol.snr * std::numbers::sqrt2);
    ++count;
  }
  EXPECT_NEAR(variance / count, 1, 0.1);
  EXPECT_NEAR(g_factor / count, 1, 0.15);
}

TEST_P(MultibandTest, AtFactorEightAChangeKeepsItsSizeAndStaysInItsSlice) {
  Protocol protocol{.trajectory = TrajectoryKind::epi,
                    .matrix = {48, 50, 1},
                    .coils = 32,
                    .acceleration = 1,
                    .slices = 8,
                    .multiband = 8};
  const Simulation plain = simulate(protocol);
  constexpr Index changed = 3;
  protocol.activated_slice = changed;
  const Simulation active = simulate(protocol);
  const Index size = voxels(protocol.matrix);
  for (const char* pipeline : {"sense", "grappa"}) {
    const Result before = run(device(), *plain.scan, {.pipeline = pipeline, .leakage = true});
    const Result after = run(device(), *active.scan, {.pipeline = pipeline});
    double kept = 0;
    double expected = 0;
    std::vector<double> squares(8);
    for (Index i = 0; i < 8 * size; ++i) {
      const double change = magnitude(after.images[i]) - magnitude(before.images[i]);
      const double truth = magnitude(active.truth.values[i]) - magnitude(plain.truth.values[i]);
      kept += change * truth;
      expected += truth * truth;
      squares[i / size] += change * change;
    }
    EXPECT_NEAR(kept / expected, 1, 0.1) << pipeline;
    squares[changed] = 0;
    const double leaked = std::sqrt(std::ranges::max(squares) / expected);
    EXPECT_LT(leaked, 0.05) << pipeline;
    RecordProperty(pipeline, fmt::format("kept {:.3f}, leaked {:.3f}", kept / expected, leaked));

    const float worst = std::ranges::max(before.companions.at("leakage"), {}, &Complex::re).re;
    EXPECT_GT(worst, 1e-4) << pipeline;
    EXPECT_LT(worst, 0.1) << pipeline;
  }
  const Result smeared = run(device(), *plain.scan, {.lambda = 0.3F, .leakage = true});
  EXPECT_GT(std::ranges::max(smeared.companions.at("leakage"), {}, &Complex::re).re, 0.1);
}

TEST_P(MultibandTest, MapsAreFittedToEachSlice) {
  Protocol protocol = usual();
  protocol.trajectory = TrajectoryKind::cartesian;
  protocol.slices = 3;
  protocol.echo_times_ms = {3, 6, 60};
  protocol.decays = true;
  protocol.dwell_us = 0.5;
  protocol.off_resonance_hz = 40;
  const Simulation simulation = simulate(protocol);
  const Result times = run(device(), *simulation.scan, {.pipeline = "t2star"});
  const Result field = run(device(), *simulation.scan, {.pipeline = "fieldmap"});
  std::vector<float> time_errors;
  std::vector<float> field_errors;
  for (std::size_t i = 0; i < times.images.size(); ++i) {
    if (magnitude(simulation.truth.values[i]) < 0.5) continue;
    time_errors.push_back(std::abs(times.images[i].re / simulation.relaxation_ms()[i] - 1));
    field_errors.push_back(std::abs(field.images[i].re - simulation.off_resonance_hz[i]));
  }
  const auto mean = [](const std::vector<float>& all) {
    return std::reduce(all.begin(), all.end()) / static_cast<float>(all.size());
  };
  EXPECT_LT(mean(time_errors), 0.03);
  EXPECT_LT(mean(field_errors), 0.5);
}

}  // namespace
}  // namespace mrirecon::test
