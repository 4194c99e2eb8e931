#include <gmock/gmock.h>

#include <numeric>

#include "support/epi_scan.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

double error_of(const Simulation& simulation) {
  return magnitude_error(run(*simulation.scan).images, simulation.truth.values);
}

TEST(Epi, RampsAreRegriddedAndGhostsRemoved) {
  for (const bool ramps : {false, true}) {
    for (const bool siemens : {false, true}) {
      EXPECT_LT(error_of(simulate_epi({.ramps = ramps, .siemens = siemens, .position_mm = 35})), 0.01)
          << ramps << siemens;
    }
  }
}

TEST(Epi, EachShotHasItsOwnNavigators) { EXPECT_LT(error_of(simulate_epi({.shots = 3, .eddy_phase = 0.49})), 0.01); }

TEST(Epi, NavigatorsMayAllComeFirstOrFollowTheirShots) {
  for (const bool first : {true, false}) {
    const Simulation simulation = simulate_epi({.shots = 3});
    MemorySource& scan = *simulation.scan;
    // Each shot is 3 navigators and 12 lines.
    std::vector<Index> order(45);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](Index i) { return first ? Index{i % 15 >= 3} : i / 15 * 2 + Index{i % 15 < 3}; });
    for (const Index i : order) {
      scan.append(AcquisitionHeader(scan.index[i]), {}, scan.samples[i]);
      scan.index.back().counters.segment = first ? i / 15 : 0;
      scan.index[i].flags = bit(Flag::dummy);
    }
    EXPECT_LT(error_of(simulation), 0.01) << first;
  }
}

TEST(Epi, IsRecognisedWhenDeclaredCartesian) {
  const Simulation simulation = simulate_epi({});
  simulation.scan->header.encodings[0].trajectory = "cartesian";
  EXPECT_LT(error_of(simulation), 0.01);
}

TEST(Epi, RefusesTimingThatContradictsTheReadouts) {
  const Simulation simulation = simulate_epi({});
  simulation.scan->header.encodings[0].trapezoid.flat_top_us = 28;
  EXPECT_THAT(refusal([&] { run(*simulation.scan); }), testing::HasSubstr("do not fit its gradient"));
}

using EpiTest = OnDevice;
ON_EVERY_DEVICE(Recon, EpiTest);

TEST_P(EpiTest, IsUnfoldedWithAnEpiOrAFlashReference) {
  const Simulation simulation = simulate_epi({.acceleration = 2});
  MemorySource& scan = *simulation.scan;
  const auto expect_unfolded = [&] {
    for (const char* pipeline : {"sense", "grappa"}) {
      EXPECT_LT(magnitude_error(run(device(), scan, {.pipeline = pipeline}).images, simulation.truth.values), 0.015)
          << pipeline;
    }
  };
  expect_unfolded();
  remove_readouts(scan, [](const AcquisitionHeader& readout) { return readout.has_any(Flag::calibration_only); });
  const Simulation flash = simulate({.matrix = {40, 36, 1}, .coils = 6, .acceleration = 1, .snr = 0});
  scan.header.encodings.push_back(flash.scan->header.encodings[0]);
  edit(*flash.scan, [&](auto header, auto& /*trajectory*/, auto& samples) {
    header.flags = bit(Flag::calibration_only);
    header.encoding_space = 1;
    if (std::abs(header.counters.line - 18) < 12) scan.append(header, {}, samples);
  });
  expect_unfolded();
}

}  // namespace
}  // namespace mrirecon::test
