// Defaults must cost no tissue its brightness, and give a phase that can be used.

#include <gmock/gmock.h>

#include "support/on_device.hpp"
#include "support/synthetic.hpp"

namespace mrirecon::test {
namespace {

/// From the centre, in half fields of view.
Vector place_of(const Shape& shape, Index voxel) {
  const Shape at = position_in(shape, voxel);
  return {static_cast<double>(2 * at.x - shape.x) / static_cast<double>(shape.x),
          static_cast<double>(2 * at.y - shape.y) / static_cast<double>(shape.y), 0};
}

class TissueTest : public OnDevice {
 protected:
  /// Makes the truth another object, and samples it for the readouts that pass a test.
  static void show(Simulation& simulation, const std::function<Complex(const Vector&)>& object,
                   const std::function<bool(const AcquisitionHeader&)>& sees = is_any) {
    for (Index i = 0; i < voxels(simulation.truth.shape); ++i)
      simulation.truth.values[i] = object(place_of(simulation.truth.shape, i));
    edit(*simulation.scan, [&](auto& readout, auto& /*trajectory*/, auto& samples) {
      if (sees(readout)) samples = sample_line(simulation, readout);
    });
  }

  static bool is_any(const AcquisitionHeader& /*readout*/) { return true; }
  static Complex disc(const Vector& at, double radius, const Vector& centre = {}) {
    return {distance(at, centre) < radius ? 1.0F : 0.0F, 0};
  }

  /// Two rings of loops at a high field, seen at height z.
  static void wear_loops(Simulation& simulation, double z) {
    Volumes& maps = simulation.coil_maps;
    for (Index i = 0; i < std::ssize(maps.values); ++i) {
      const Index coil = i / voxels(maps.shape);
      const Complex around = phasor(static_cast<double>(coil) / static_cast<double>(maps.count));
      const Vector away = step(place_of(maps.shape, i % voxels(maps.shape)), -1,
                               {1.2 * around.re, 1.2 * around.im, (coil % 2 == 0 ? 0.5 : -0.5) - z});
      maps.values[i] = phasor((std::atan2(away.y, away.x) - 4 * std::hypot(away.x, away.y) + 0.5 * away.z) / two_pi +
                              0.37 * static_cast<double>(coil * coil)) *
                       static_cast<float>(1 / (0.35 + dot(away, away)));
    }
  }
};
ON_EVERY_DEVICE(Recon, TissueTest);

TEST_P(TissueTest, ADimInteriorKeepsItsValues) {
  Simulation simulation = simulate({.matrix = {40, 44, 1}, .coils = 8, .snr = 1e9});
  show(
      simulation, [](const Vector& at) { return disc(at, 0.85) - disc(at, 0.7) * 0.98F; },
      [](const AcquisitionHeader& readout) { return !readout.has_any(Flag::noise); });
  add_noise(*simulation.scan, 2e-6, 1);
  std::vector<Complex> interior(simulation.truth.values.size());
  for (Index i = 0; i < std::ssize(interior); ++i) interior[i] = disc(place_of(simulation.truth.shape, i), 0.6) * 0.02F;
  EXPECT_LT(magnitude_error(run(device(), *simulation.scan).images, interior), 0.03);
}

TEST_P(TissueTest, TissueThatAppearsAfterTheCalibrationKeepsItsBrightness) {
  Simulation simulation = simulate({.matrix = {40, 56, 1}, .coils = 8, .repetitions = 2, .snr = 0});
  MemorySource& scan = *simulation.scan;
  remove_readouts(
      scan, [](const AcquisitionHeader& readout) { return readout.counters.repetition > 0 && !is_imaging(readout); });
  for (AcquisitionHeader& readout : scan.index) readout.flags *= readout.counters.repetition == 0 ? 1 : 0;
  const Vector spot{0.1, 0.7, 0};
  show(simulation, [](const Vector& at) { return disc(at, 0.45); });
  show(
      simulation, [&](const Vector& at) { return disc(at, 0.45) + disc(at, 0.12, spot); },
      [](const AcquisitionHeader& readout) { return readout.counters.repetition == 1; });
  add_noise(scan, 1e-4, 1);
  const auto is_spot = [&](Index i) { return disc(place_of(simulation.truth.shape, i), 0.12, spot).re > 0; };
  const auto fault = [&](const Options& options) {
    return std::abs(brightness(run(device(), scan, options).frame(1), simulation.truth.values, is_spot) - 1);
  };
  // The coils' profiles out there can only be extrapolated. GRAPPA does that too, and has no maps to be outside of.
  EXPECT_LT(fault({}), std::min(fault({.pipeline = "grappa"}), 0.15));
}

TEST_P(TissueTest, ThePhaseIsSmoothWithinASliceAndFromOneToTheNext) {
  constexpr Shape plane{28, 28, 1};
  MemorySource stack;
  for (int slice = 0; slice < 8; ++slice) {
    Simulation simulation = simulate({.matrix = plane, .coils = 12, .acceleration = 1, .snr = 0});
    wear_loops(simulation, 0.06 * slice - 0.2);
    show(simulation, [](const Vector& at) { return disc(at, 0.8); });
    stack.header = simulation.scan->header;
    edit(*simulation.scan, [&](auto& readout, auto& /*trajectory*/, auto& samples) {
      readout.counters.slice = slice;
      readout.position_mm.z = 5.0F * static_cast<float>(slice);
      stack.append(readout, {}, samples);
    });
  }
  const std::vector<Complex> images = run(device(), stack, {.keep_phase = true}).images;
  for (const Index stride : {Index{1}, plane.x, voxels(plane)}) {
    double steepest = 0;
    for (Index i = 0; i + stride < std::ssize(images); ++i) {
      const Complex change = times_conj(images[i + stride], images[i]);
      if (disc(place_of(plane, i % voxels(plane)), 0.65).re > 0)
        steepest = std::max<double>(steepest, std::abs(std::atan2(change.im, change.re)));
    }
    EXPECT_LT(steepest, 0.3) << stride;
  }
}

TEST_P(TissueTest, PartialFourierLeavesThePhaseAsItWasMeasured) {
  Simulation simulation = simulate({.matrix = {32, 48, 1}, .coils = 1, .acceleration = 1, .snr = 0});
  show(simulation, [](const Vector& at) { return disc(at, 0.1).re > 0 ? phasor(0.2) : disc(at, 0.8) * 0.3F; });
  remove_readouts(*simulation.scan, [](const AcquisitionHeader& readout) { return readout.counters.line < 14; });
  const auto image = [&](PartialFourierMethod method) {
    return run(device(), *simulation.scan, {.keep_phase = true, .partial_fourier = method}).images;
  };
  const std::vector<Complex> usual = image(PartialFourierMethod::automatic);
  const std::vector<Complex> measured = image(PartialFourierMethod::zero);
  std::vector<Complex> expected = image(PartialFourierMethod::pocs);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    // Columns of air have no phase but that of rounding.
    expected[i] =
        power(measured[i]) > 1e-8F ? measured[i] * std::sqrt(power(expected[i]) / power(measured[i])) : usual[i];
  }
  EXPECT_LT(relative_error(usual, exact(expected)), 1e-3);
}

}  // namespace
}  // namespace mrirecon::test
