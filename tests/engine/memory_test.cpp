#include "support/engine_cases.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;

class MemoryTest : public OnDevice {
 protected:
  std::unique_ptr<Device> fresh_device() { return device().is_cpu() ? open_cpu() : open_cuda(0); }
};
ON_EVERY_DEVICE(Engine, MemoryTest);

std::vector<EngineCase> footprint_cases() {
  constexpr Shape plane{128, 110, 1};
  constexpr Shape volume{64, 40, 32};
  const auto partial = [](MemorySource& scan) {
    remove_readouts(scan,
                    [](const AcquisitionHeader& readout) { return is_imaging(readout) && readout.counters.line < 30; });
  };
  const Protocol spirals{
      .trajectory = spiral, .matrix = {96, 96, 1}, .coils = 4, .dwell_us = 10, .off_resonance_hz = 100};
  const Protocol groups{.trajectory = epi,
                        .matrix = {64, 62, 1},
                        .coils = 8,
                        .acceleration = 1,
                        .slices = 3,
                        .repetitions = 2,
                        .multiband = 3,
                        .slice_ghost_degrees = 10};
  return {
      {"sense", {.matrix = plane, .repetitions = 3}, {}, false, false, calibrate_once},
      {"two sets", {.matrix = plane, .repetitions = 3}, {.map_sets = 2}},
      {"replicas", {.matrix = plane, .coils = 4}, {.g_factor = true, .replicas = 8}, true, false, partial},
      {"direct", {.matrix = volume, .coils = 2}, {.pipeline = "direct"}},
      {"direct, partial",
       {.matrix = plane, .coils = 2, .acceleration = 1},
       {.keep_phase = true},
       false,
       false,
       partial},
      {"gridding", {.trajectory = radial, .matrix = {96, 96, 1}, .coils = 4}, {.pipeline = "direct"}},
      {"grappa", {.matrix = plane, .acceleration = 3, .repetitions = 2}, {.pipeline = "grappa"}},
      {"grappa in 3D", {.matrix = volume, .coils = 6}, {.pipeline = "grappa"}},
      {"coil maps", {.matrix = plane}, {.pipeline = "coil-maps"}},
      {"coil images", {.matrix = plane, .acceleration = 1}, {.pipeline = "coil-images"}},
      {"long series",
       {.trajectory = radial, .matrix = {48, 48, 1}, .coils = 3, .readouts = 5, .repetitions = 24},
       {.regularizers = {{"temporal-tv"}}}},
      {"spokes",
       {.trajectory = radial, .matrix = {130, 130, 1}, .coils = 4, .readouts = 40, .slices = 2, .repetitions = 2},
       {}},
      {"stored windows", {.trajectory = spiral, .matrix = {96, 96, 1}, .coils = 4}, {.fourier = FourierMethod::sparse}},
      {"exact sums",
       {.trajectory = spiral, .matrix = {48, 48, 1}, .coils = 2},
       {.fourier = FourierMethod::exact},
       true},
      {"prior", {.trajectory = radial, .matrix = {33, 33, 33}, .coils = 1, .readouts = 200}, {}, false, true},
      {"cs", {.matrix = volume, .coils = 2}, {.regularizers = {{"wavelet"}, {"tv"}}}},
      {"cs in time",
       {.matrix = {64, 60, 1}, .coils = 2, .repetitions = 20},
       {.regularizers = {{"llr"}, {"temporal-tv"}}}},
      {"b0", spirals, {}},
      {"b0 through the samples", spirals, {.fourier = FourierMethod::nufft}},
      {"conjugate phase", spirals, {.pipeline = "direct"}},
      {"epi", {.trajectory = epi, .matrix = {96, 90, 1}, .coils = 6, .repetitions = 2}, {}},
      {"epi with a field", {.trajectory = epi, .matrix = {96, 90, 1}, .coils = 6, .off_resonance_hz = 60}, {}},
      {"fieldmap",
       {.matrix = plane, .coils = 4, .acceleration = 1, .off_resonance_hz = 50, .echo_times_ms = {4, 6}},
       {.pipeline = "fieldmap"}},
      {"t1", {.matrix = plane, .coils = 4, .inversion_times_ms = {100, 600, 2000}}, {.pipeline = "t1"}},
      {"t2", {.matrix = volume, .coils = 2, .acceleration = 1, .echo_times_ms = {5, 9}}, {.pipeline = "t2"}},
      {"t2star",
       {.trajectory = radial, .matrix = {96, 96, 1}, .coils = 4, .echo_times_ms = {5, 9}},
       {.pipeline = "t2star"}},
      {"simultaneous slices", groups, {}},
      {"slice-GRAPPA", groups, {.pipeline = "grappa"}},
      {"adc",
       {.trajectory = epi, .matrix = {96, 90, 1}, .coils = 6, .acceleration = 1, .diffusion_directions = 2, .shots = 3},
       {.pipeline = "adc"}},
      navigated_case({96, 90, 1}, 1),
      {"opposite blips",
       {.trajectory = epi, .matrix = {96, 90, 1}, .coils = 6, .off_resonance_hz = 40, .opposite_blips = true},
       {}},
      {"subspace",
       {.trajectory = radial,
        .matrix = {96, 96, 1},
        .coils = 4,
        .readouts = 8,
        .repetitions = 12,
        .series = SeriesKind::echoes},
       {.pipeline = "subspace"}},
      {"mrf",
       {.trajectory = radial,
        .matrix = {96, 96, 1},
        .coils = 4,
        .readouts = 2,
        .repetitions = 60,
        .series = SeriesKind::fingerprinting},
       {.pipeline = "mrf"}},
      {"realtime",
       {.trajectory = radial, .matrix = {96, 96, 1}, .coils = 6, .readouts = 21, .repetitions = 3},
       {.pipeline = "realtime"}}};
}

TEST_P(MemoryTest, ThePredictionIsFromOnceToOneAndAHalfTimesThePeakOfEveryPipeline) {
  std::set<std::string> pipelines;
  for (EngineCase& each : footprint_cases()) {
    const auto fresh = fresh_device();
    each.options.iterations = 2;
    const Simulation simulation = each.scan();
    const Result result = run(*fresh, *simulation.scan, each.options, each.inputs(simulation));
    const double ratio = result.fit.footprint.peak / static_cast<double>(fresh->peak_bytes());
    RecordProperty(each.name, std::to_string(ratio));
    EXPECT_GE(ratio, 1) << each.name;
    EXPECT_LE(ratio, 1.5) << each.name;
    pipelines.insert(result.job.pipeline->name);
  }
  EXPECT_EQ(pipelines.size(), all_pipelines().size());
}

TEST_P(MemoryTest, TheLeastMemoryGivesTheSameImages) {
  for (const EngineCase& each : series_cases()) {
    SCOPED_TRACE(each.name);
    const Simulation simulation = each.scan();
    const auto roomy = fresh_device();
    const auto tight = fresh_device();
    const Result whole = run(*roomy, *simulation.scan, each.options, each.inputs(simulation));
    const Result cut = run(*tight, *simulation.scan, each.options, each.inputs(simulation), 0);
    EXPECT_EQ(cut.fit.channels_at_once, 1);
    EXPECT_LE(tight->peak_bytes(), roomy->peak_bytes());
    EXPECT_LE(tight->peak_bytes(), cut.fit.footprint.peak);
    EXPECT_LT(relative_error(cut.images, exact(whole.images)), 1e-4);
  }
}

TEST_P(MemoryTest, EveryShareOfTheBatchesGivesItsImagesAsTheWholeJobDoes) {
  for (const EngineCase& each : series_cases()) {
    const Simulation simulation = each.scan();
    const SideInputs inputs = each.inputs(simulation);
    Result result = run(device(), *simulation.scan, each.options, inputs);
    const ExactVector expected = exact(std::exchange(result.images, std::vector<Complex>(result.images.size())));
    Job& job = result.job;
    const std::vector<BatchPlan> all = couples(job.method.needs.grouping) ? job.batches : split_batches(job.batches, 2);
    const auto keep = [&](Index series, Index slice, Index frame, std::span<const Complex> image) {
      if (series == 0)
        std::ranges::copy(image,
                          result.images.begin() + (frame * std::ssize(job.layout.slices) + slice) * std::ssize(image));
    };
    for (Index rank = 0; rank < 3; ++rank) {
      job.batches = share_of(all, rank, 3, job.pipeline->is_real_time);
      if (!job.batches.empty()) reconstruct(*simulation.scan, job, inputs, device(), result.journal, {keep});
    }
    EXPECT_LT(relative_error(result.images, expected), 1e-4) << each.name;
  }
}

}  // namespace
}  // namespace mrirecon::test
