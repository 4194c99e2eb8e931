#include <gmock/gmock.h>

#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using testing::HasSubstr;

class CompressedSensingTest : public OnDevice {
 protected:
  /// Of the last frame.
  double error(const Simulation& simulation, const Options& options, const SideInputs& inputs = {}) {
    result_ = run(device(), *simulation.scan, options, inputs);
    return magnitude_error(result_.frame(std::ssize(result_.job.series()[0].frames) - 1), simulation.truth.values);
  }

  static Options favouring(std::initializer_list<const char*> kinds) {
    Options options;
    for (const char* kind : kinds) options.regularizers.push_back({kind});
    return options;
  }

  Result result_;
};
ON_EVERY_DEVICE(Recon, CompressedSensingTest);

TEST_P(CompressedSensingTest, DefaultsBeatSenseAtEveryNoiseLevel) {
  for (const double snr : {20.0, 100.0, 0.0}) {
    SCOPED_TRACE(snr);
    const Simulation simulation =
        simulate({.trajectory = radial, .matrix = {75, 75, 1}, .coils = 4, .readouts = 21, .snr = snr});
    const double sense = error(simulation, {});
    EXPECT_LT(error(simulation, {.pipeline = "cs"}), 0.75 * sense);
    EXPECT_EQ(result_.choice("regularizer"), "wavelet");
    EXPECT_THAT(result_.journal.warnings, testing::IsEmpty());
    EXPECT_LT(error(simulation, favouring({"tv"})), 0.9 * sense);
    EXPECT_EQ(result_.choice("pipeline"), "cs");
    EXPECT_LT(error(simulation, favouring({"wavelet", "tv"})), 0.9 * sense);
  }
}

TEST_P(CompressedSensingTest, ServesAVolume) {
  const Simulation simulation = simulate({.matrix = {30, 27, 24}, .coils = 4, .calibration_lines = 8, .snr = 20});
  const SideInputs maps{&simulation.coil_maps};
  const double sense = error(simulation, {}, maps);
  for (const char* kind : {"wavelet", "tv"}) EXPECT_LT(error(simulation, favouring({kind}), maps), 0.9 * sense);
}

TEST_P(CompressedSensingTest, TheImageFollowsTheScaleOfTheData) {
  const Simulation simulation = simulate({.matrix = {30, 34, 1}, .coils = 3, .repetitions = 2, .snr = 30});
  error(simulation, {.pipeline = "cs"}, {&simulation.coil_maps});
  ExactVector expected = exact(result_.images);
  for (Exact& value : expected) value *= 3e-9;
  edit(*simulation.scan, [](auto& /*header*/, auto& /*trajectory*/, auto& samples) {
    for (Complex& sample : samples) sample = sample * 3e-9F;
  });
  error(simulation, {.pipeline = "cs"}, {&simulation.coil_maps});
  EXPECT_LT(relative_error(result_.images, expected), 1e-4);
}

TEST_P(CompressedSensingTest, RegroupedSpokesLendEachOtherWhatTheyLack) {
  const Simulation simulation = simulate({.trajectory = radial, .matrix = {32, 32, 1}, .coils = 3, .readouts = 50});
  const auto regrouped = [&](Options options) {
    options.reading.spokes_per_frame = 8;
    return error(simulation, options);
  };
  const double alone = regrouped({});
  EXPECT_EQ(result_.job.series()[0].frames.size(), 6);
  EXPECT_THAT(result_.journal.warnings.at("spokes left"), HasSubstr("last 2 readouts"));
  EXPECT_FALSE(result_.warned("spoke order"));
  for (const Options& options : {favouring({"temporal-tv"}), favouring({"llr"}), favouring({"temporal-tv", "wavelet"})})
    EXPECT_LT(regrouped(options), 0.6 * alone) << result_.choice("regularizer");
}

TEST_P(CompressedSensingTest, CorrectsOffResonance) {
  const Simulation simulation = simulate(
      {.trajectory = spiral, .matrix = {32, 32, 1}, .coils = 3, .readouts = 2, .dwell_us = 20, .off_resonance_hz = 80});
  SideInputs inputs{&simulation.coil_maps};
  const double blurred = error(simulation, {.pipeline = "cs"}, inputs);
  inputs.field_map = [&](const auto&...) { return simulation.off_resonance_hz; };
  const double b0 = error(simulation, {}, inputs);
  EXPECT_LT(error(simulation, {.pipeline = "cs"}, inputs), std::min(0.8 * b0, 0.3 * blurred));
}

TEST(CompressedSensing, RefusesWhatItCannotDo) {
  const auto refused = [](TrajectoryKind kind, const Options& options) {
    return refusal([&] { run(*simulate({.trajectory = kind, .matrix = {16, 16, 1}, .coils = 2}).scan, options); });
  };
  EXPECT_THAT(refused(radial, {.regularizers = {{"temporal-tv"}}}), HasSubstr("--spokes-per-frame"));
  EXPECT_THAT(refused(cartesian, {.regularizers = {{"llr"}}}), HasSubstr("several images"));
  EXPECT_THAT(refused(cartesian, {.pipeline = "sense", .regularizers = {{"wavelet"}}}), HasSubstr("--pipeline cs"));
  EXPECT_THAT(refused(cartesian, {.pipeline = "cs", .regularizers = {{"l2"}}}), HasSubstr("--pipeline sense"));
  EXPECT_THAT(refused(cartesian, {.pipeline = "cs", .g_factor = true}), HasSubstr("not linear"));
  EXPECT_THAT(refused(cartesian, {.reading = {.spokes_per_frame = 4}}), HasSubstr("Cartesian"));
  EXPECT_THAT(refused(radial, {.reading = {.spokes_per_frame = 400}}), HasSubstr("spokes in all"));
}

TEST(CompressedSensing, WarnsOfAliasesUnlessTheLinesAreIrregular) {
  const auto warns = [](const std::function<bool(Index)>& kept) {
    const Simulation simulation = simulate({.matrix = {16, 32, 1}, .coils = 1, .acceleration = 1, .noise_scan = false});
    remove_readouts(*simulation.scan, [&](const AcquisitionHeader& header) { return !kept(header.counters.line); });
    return run(*simulation.scan, {.pipeline = "cs"}).warned("aliasing");
  };
  EXPECT_TRUE(warns([](Index line) { return line % 2 == 0; }));
  EXPECT_FALSE(warns([](Index line) { return (0x9227E491U >> line & 1U) != 0; }));
}

TEST(SpokesPerFrame, WarnsOfSpokesThatTurnSlowly) {
  const Simulation simulation = simulate({.trajectory = radial, .matrix = {16, 16, 1}, .coils = 1, .readouts = 24});
  double angle = 0;
  edit(*simulation.scan, [&](auto& /*header*/, auto& trajectory, auto& /*samples*/) {
    angle += std::numbers::pi / 24;
    const auto length = static_cast<double>(trajectory.size());
    for (std::size_t i = 0; i < trajectory.size(); ++i)
      trajectory[i] = static_cast<float>((static_cast<double>(i - i % 2) / length - 0.5) *
                                         (i % 2 == 0 ? std::cos(angle) : std::sin(angle)));
  });
  EXPECT_TRUE(run(*simulation.scan, {.pipeline = "direct", .reading = {.spokes_per_frame = 6}}).warned("spoke order"));
}

}  // namespace
}  // namespace mrirecon::test
