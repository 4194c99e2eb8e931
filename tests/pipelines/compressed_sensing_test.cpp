#include <gmock/gmock.h>

#include "primitives/solvers/fista.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using enum Sparsity;
using testing::HasSubstr;

using FistaTest = OnDevice;
ON_EVERY_DEVICE(Recon, FistaTest);

TEST_P(FistaTest, SolvesALassoEvenFromAStepThatIsTooLong) {
  constexpr Index size = 53;
  constexpr float threshold = 0.4F;
  Random random(3);
  const auto diagonal = random.reals(2 * size, 0.2F, 3);
  const auto b = random.complexes(2 * size);
  ExactVector expected = exact(b);
  for (Index i = 0; i < 2 * size; ++i)
    expected[i] *= std::max(0.0, 1 - threshold / std::abs(expected[i])) / diagonal[i];

  const auto on_host = [&](const Complex* in, Complex* out, const auto& gain) {
    std::vector<Complex> values(2 * size);
    device().copy(values.data(), in, values.size() * sizeof(Complex));
    device().wait();
    for (Index i = 0; i < 2 * size; ++i) values[i] = values[i] * gain(i, std::sqrt(power(values[i])));
    device().copy(out, values.data(), values.size() * sizeof(Complex));
    device().wait();
  };
  const Fista fista{
      device(),
      size,
      2,
      [&](const Complex* in, Complex* out) { on_host(in, out, [&](Index i, float /*size*/) { return diagonal[i]; }); },
      [&](Complex* in, float factor, Complex* out) {
        on_host(in, out, [&](Index /*i*/, float length) { return std::max(0.0F, 1 - factor * threshold / length); });
      },
      {1000, 1e-6F}};
  const auto right = to_device(device(), b);
  const float norm = fista.estimate_norm(right.data());
  EXPECT_THAT(norm, testing::AllOf(testing::Gt(2.5), testing::Le(3)));
  for (const float guess : {norm, 1.0F}) {
    auto x = poisoned(2 * size);
    const std::vector<CgOutcome> outcomes = fista.solve(right.data(), guess, x.data());
    EXPECT_LT(relative_error(x.to_host(), expected), 1e-4);
    EXPECT_FALSE(outcomes[1].indefinite);
    EXPECT_LT(outcomes[1].residuals.size(), 1000);
  }
  EXPECT_TRUE(fista.solve(right.data(), 1e-3F, poisoned(2 * size).data())[0].indefinite);
}

class CompressedSensingTest : public OnDevice {
 protected:
  /// Of the last frame.
  double error(const Simulation& simulation, const Options& options, const SideInputs& inputs = {}) {
    result_ = run(device(), *simulation.scan, options, inputs);
    return magnitude_error(result_.frame(std::ssize(result_.job.series[0].frames) - 1), simulation.truth.values);
  }

  static Options favouring(std::initializer_list<Sparsity> kinds) {
    Options options;
    for (const Sparsity kind : kinds) options.sparsity.push_back({kind});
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
    EXPECT_LT(error(simulation, favouring({total_variation})), 0.9 * sense);
    EXPECT_EQ(result_.choice("pipeline"), "cs");
    EXPECT_LT(error(simulation, favouring({wavelet, total_variation})), 0.9 * sense);
  }
}

TEST_P(CompressedSensingTest, ServesAVolume) {
  const Simulation simulation = simulate({.matrix = {30, 27, 24}, .coils = 4, .calibration_lines = 8, .snr = 20});
  const SideInputs maps{&simulation.coil_maps};
  const double sense = error(simulation, {}, maps);
  for (const Sparsity kind : {wavelet, total_variation})
    EXPECT_LT(error(simulation, favouring({kind}), maps), 0.9 * sense);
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
  EXPECT_EQ(result_.job.series[0].frames.size(), 6);
  EXPECT_THAT(result_.journal.warnings.at("spokes left"), HasSubstr("last 2 readouts"));
  EXPECT_FALSE(result_.warned("spoke order"));
  for (const Options& options :
       {favouring({temporal_variation}), favouring({low_rank}), favouring({temporal_variation, wavelet})})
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
  EXPECT_THAT(refused(radial, {.sparsity = {{temporal_variation}}}), HasSubstr("--spokes-per-frame"));
  EXPECT_THAT(refused(cartesian, {.sparsity = {{low_rank}}}), HasSubstr("several images"));
  EXPECT_THAT(refused(cartesian, {.pipeline = "sense", .sparsity = {{wavelet}}}), HasSubstr("--pipeline cs"));
  EXPECT_THAT(refused(cartesian, {.pipeline = "cs", .regularizer = Regularizer::l2}), HasSubstr("--pipeline sense"));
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
