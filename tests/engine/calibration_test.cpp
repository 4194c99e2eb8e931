#include "engine/stream/scan_stream.hpp"
#include "recon/assembly/profile_map.hpp"
#include "support/engine_cases.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;

class CalibrationTest : public OnDevice {
 protected:
  /// Pushes a scan through a stream, and returns its main images in the order of a file's. `estimates` counts the
  /// images before which coil maps were estimated.
  std::vector<Complex> streamed(const MemorySource& scan, const Options& options, const SideInputs& inputs,
                                const Result& of_file) {
    Engine engine(device().is_cpu() ? open_cpu() : open_cuda(0));
    std::vector<Complex> images(of_file.images.size());
    const std::vector<Slice>& slices = of_file.job.layout.slices;
    const std::vector<FrameKey>& frames = of_file.job.series().front().frames;
    estimates_ = 0;
    const auto keep = [&](const StreamedImage& image) {
      estimates_ += engine.device->choices().used.erase("eigenpairs");
      if (image.series_number > 0) return;
      const Counters& counters = image.label.readout.counters;
      const Index slice = std::ranges::find(slices, counters.slice, &Slice::counter) - slices.begin();
      const Index frame = std::ranges::find(frames, FrameKey::of(counters)) - frames.begin();
      std::ranges::copy(image.values, images.begin() + (frame * std::ssize(slices) + slice) * std::ssize(image.values));
    };
    Journal journal;
    Cutter cutter = cutter_for(scan.header, {options});
    ScanStream stream(scan.header, options, inputs,
                      {engine, journal, 1e9, [](double /*bytes*/) { return nullptr; }, keep, {}});
    for (std::size_t i = 0; i < scan.index.size(); ++i) {
      for (const Part& part : cutter.add({0, scan.index[i], scan.trajectories[i], scan.samples[i]}))
        stream.take(part, false);
    }
    stream.take(cutter.finish(), true);
    return images;
  }

  std::size_t estimates_ = 0;
};
ON_EVERY_DEVICE(Engine, CalibrationTest);

Index estimates_in(const Result& result) { return std::get<Index>(result.journal.choices.at("coil_map_estimates")); }

TEST_P(CalibrationTest, AStreamGivesTheImagesOfItsFile) {
  for (const EngineCase& each : series_cases()) {
    const Simulation simulation = each.scan();
    const SideInputs inputs = each.inputs(simulation);
    const Result of_file = run(device(), *each.scan().scan, each.options, inputs);
    EXPECT_LT(relative_error(streamed(*simulation.scan, each.options, inputs, of_file), exact(of_file.images)), 1e-4)
        << each.name;
  }
}

TEST_P(CalibrationTest, ASliceIsCalibratedOnceHoweverItsSeriesIsCutOrSent) {
  const Protocol lines{.matrix = {24, 30, 1}, .coils = 4, .calibration_lines = 14, .slices = 2, .repetitions = 40};
  Protocol full = lines;
  full.acceleration = 1;
  full.calibration_lines = 0;
  for (const EngineCase& each : {EngineCase{"reference", lines, {.iterations = 3}, false, false, calibrate_once},
                                 EngineCase{"interleaved", full, {.iterations = 3}, false, false, interleave},
                                 EngineCase{"full", full, {.keep_phase = true}}}) {
    SCOPED_TRACE(each.name);
    const Simulation simulation = each.scan();
    const Result result = run(device(), *simulation.scan, each.options);
    EXPECT_EQ(estimates_in(result), 2);
    EXPECT_EQ(estimates_in(run(device(), *simulation.scan, each.options, {}, 0)), 2);
    EXPECT_LT(relative_error(streamed(*simulation.scan, each.options, {}, result), exact(result.images)), 1e-4);
    EXPECT_EQ(estimates_, 2);
  }
}

TEST_P(CalibrationTest, TheRegriddingOfEpiIsFittedOnceForAllWorkersAndParts) {
  const Simulation simulation =
      simulate({.trajectory = epi, .matrix = {24, 20, 1}, .coils = 2, .acceleration = 1, .slices = 3});
  EarlierParts earlier;
  for (const Index workers : {3, 1}) {
    Journal journal;
    Job job = plan_job(*simulation.scan, {}, {}, journal, &earlier);
    job.workers = workers;
    reconstruct(*simulation.scan, job, {}, device(), journal, {[](Index, Index, Index, auto) {}});
    // The lines run two ways.
    EXPECT_EQ(earlier.profile_maps->fits(), 2) << workers;
  }
}

TEST_P(CalibrationTest, ARepetitionThatShowsNewTissueGetsMapsThatCoverIt) {
  // The first two repetitions have only the middle of the phantom, and the last a spot far outside it too.
  constexpr Shape shape{48, 48, 1};
  Simulation simulation = simulate({.matrix = shape,
                                    .coils = 6,
                                    .acceleration = 1,
                                    .calibration_lines = 0,
                                    .repetitions = 3,
                                    .snr = 0,
                                    .noise_scan = false});
  const auto is_within = [&](Index voxel, double x, double y, double radius) {
    const Shape at = position_in(shape, voxel);
    return std::hypot(static_cast<double>(at.x) - x, static_cast<double>(at.y) - y) < radius;
  };
  edit(*simulation.scan, [&](AcquisitionHeader& readout, std::vector<float>& /*trajectory*/,
                             std::vector<Complex>& samples) {
    for (Index i = 0; i < voxels(shape); ++i)
      simulation.truth.values[i] = {
          is_within(i, 24, 24, 8) || (readout.counters.repetition == 2 && is_within(i, 27, 43, 3)) ? 1.0F : 0.0F, 0};
    Trajectory line;
    for (Index i = 0; i < readout.samples; ++i)
      line.push_back({static_cast<float>(i - readout.echo_sample()) / readout.samples,
                      static_cast<float>(readout.counters.line - 24) / 48, 0});
    samples = sample(simulation, line);
  });

  const Options options{.pipeline = "sense"};
  const Result result = run(device(), *simulation.scan, options);
  EXPECT_EQ(estimates_in(result), 2);
  EXPECT_LT(magnitude_error(result.frame(2), simulation.truth.values), 0.02);
  EXPECT_LT(relative_error(streamed(*simulation.scan, options, {}, result), exact(result.images)), 1e-4);
}

}  // namespace
}  // namespace mrirecon::test
