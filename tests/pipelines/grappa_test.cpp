#include <gmock/gmock.h>

#include "recon/scan/lattice.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

TEST(Lattice, IsFoundUnderACentreAShutterAndPartialFourier) {
  Random random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Shape grid{1, random.integer(40, 70), trial % 3 == 0 ? 1 : random.integer(30, 50)};
    Lattice given{random.integer(1, 4), grid.z > 1 ? random.integer(1, 3) : 1};
    given.shift = grid.z > 1 ? random.integer(0, given.step_y - 1) : 0;
    given.translate = random.integer(0, given.factor() - 1);
    LineSet lines(grid);
    for (Index kz = -grid.z; kz < grid.z; ++kz) {
      for (Index ky = trial % 2 == 0 ? -grid.y : -12; ky < grid.y; ++ky) {
        const bool inside = std::hypot(1.0 * ky / grid.y, 1.0 * kz / grid.z) < 0.5;
        if (inside && (given.has(ky, kz) || std::max(std::abs(ky), std::abs(kz)) < 6)) lines.add(ky, kz);
      }
    }
    const Lattice found = find_lattice(lines).value();
    EXPECT_EQ(std::tie(found.step_y, found.step_z, found.shift, found.translate),
              std::tie(given.step_y, given.step_z, given.shift, given.translate));
    const LineSet hull = lines.hull();
    for (const Shape& k : lines.list()) EXPECT_TRUE(hull.has(k.y, k.z));
  }
}

class GrappaTest : public OnDevice {
 protected:
  double error(const Simulation& simulation, const char* pipeline = "grappa", Index frame = 0) {
    return magnitude_error(run(device(), *simulation.scan, {.pipeline = pipeline}).frame(frame),
                           simulation.truth.values);
  }
};
ON_EVERY_DEVICE(Recon, GrappaTest);

TEST_P(GrappaTest, FillsInSlices) {
  for (const Index acceleration : {1, 2, 3, 4}) {
    const Simulation simulation =
        simulate({.matrix = {50, 67, 1}, .coils = 11, .acceleration = acceleration, .slices = 3, .snr = 2000});
    EXPECT_LT(error(simulation), acceleration < 4 ? 0.01 : 0.03) << acceleration;
    if (acceleration > 1) {
      EXPECT_GT(error(simulation, "direct"), 0.06);
    }
  }
}

TEST_P(GrappaTest, FillsInVolumesWithCaipirinhaShifts) {
  for (const Lattice lattice : {Lattice{2, 2, 0}, {2, 2, 1, 3}, {3, 1, 1}, {1, 2, 0}}) {
    const Simulation simulation = simulate({.matrix = {32, 44, 40}, .coils = 10, .acceleration = 1, .snr = 2000});
    remove_readouts(*simulation.scan, [&](const AcquisitionHeader& readout) {
      const Index ky = readout.counters.line - 22;
      const Index kz = readout.counters.partition - 20;
      return !readout.has_any(Flag::noise) && !lattice.has(ky, kz) && std::max(std::abs(ky), std::abs(kz)) > 10;
    });
    EXPECT_LT(error(simulation), 0.02) << lattice.step_y << lattice.step_z << lattice.shift;
  }
}

TEST_P(GrappaTest, CalibratesFromAnotherEncodingSpaceOrFromOtherCounters) {
  for (const int space : {0, 1}) {
    const Simulation simulation =
        simulate({.matrix = {40, 64, 1}, .coils = 8, .acceleration = 3, .calibration_lines = 0, .snr = 0});
    MemorySource& scan = *simulation.scan;
    scan.header.encodings[0].calibration_mode = "separate";
    EncodingSpace& reference = scan.header.encodings.emplace_back(EncodingSpace(scan.header.encodings[0]));
    reference.encoded = {{20, 24, 1}, reference.recon.fov_mm};
    reference.centre_line = 12;
    for (int line = 0; line < 24; ++line) {
      AcquisitionHeader header = scan.index.front();
      header.flags = bit(Flag::calibration_only);
      header.encoding_space = space;
      header.counters.line = line;
      header.samples = 30;
      header.centre_sample = 15;
      std::vector<KPoint> points;
      for (int i = -15; i < 15; ++i)
        points.push_back({static_cast<float>(i) / (space == 0 ? 80.0F : 40.0F), static_cast<float>(line - 12) / 64, 0});
      scan.append(header, {}, sample(simulation, points));
    }
    for (const char* pipeline : {"grappa", "sense"}) {
      const Result result = run(device(), scan, {.pipeline = pipeline});
      EXPECT_LT(magnitude_error(result.images, simulation.truth.values), 0.03) << space << pipeline;
      EXPECT_FALSE(result.warned("echo"));
    }
  }
}

TEST_P(GrappaTest, CalibratesFromInterleavedFrames) {
  const Simulation simulation =
      simulate({.matrix = {40, 48, 1}, .coils = 8, .acceleration = 1, .repetitions = 3, .snr = 0});
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) {
    return readout.counters.line % 3 != readout.counters.repetition;
  });
  for (const Index frame : {0, 1, 2}) EXPECT_LT(error(simulation, "grappa", frame), 0.03);
}

TEST_P(GrappaTest, RefusesWhatItCannotFill) {
  const auto message = [&](const Simulation& simulation) { return refusal([&] { error(simulation); }); };
  EXPECT_THAT(message(simulate({.matrix = {40, 48, 1}, .calibration_lines = 0})), HasSubstr("no fully sampled centre"));
  EXPECT_THAT(message(simulate({.trajectory = TrajectoryKind::radial, .matrix = {32, 32, 1}})), HasSubstr("Cartesian"));
  const Simulation irregular = simulate({.matrix = {40, 96, 1}, .acceleration = 1});
  Random random(1);
  remove_readouts(*irregular.scan, [&](const AcquisitionHeader& readout) {
    return std::abs(readout.counters.line - 48) > 8 && random.integer(0, 2) > 0;
  });
  EXPECT_THAT(message(irregular), HasSubstr("regularly"));
}

}  // namespace
}  // namespace mrirecon::test
