#include "engine/workers.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "support/engine_cases.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class WorkersTest : public OnDevice {
 protected:
  /// `solvers` of the workers may use the device at once.
  Result side_by_side(ScanSource& scan, const Options& options, Index workers, Index solvers,
                      const std::function<void(double)>& on_progress = {}) {
    Result result;
    result.job = plan_job(scan, options, {}, result.journal);
    result.job.workers = workers;
    const ScanLayout& layout = result.job.layout;
    const Index size = voxels(layout.grid.image);
    result.images.resize(size * layout.slices.size() * result.job.series().front().frames.size());
    const auto keep = [&, caller = std::this_thread::get_id()](Index series, Index slice, Index frame,
                                                               std::span<const Complex> image) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      if (series == 0)
        std::ranges::copy(image, result.images.begin() + (frame * std::ssize(layout.slices) + slice) * size);
    };
    const auto allot = [&] {
      return Allotment{device(), INFINITY, fit_memory(result.job, device()), nullptr, {}, solvers};
    };
    reconstruct(scan, result.job, {}, allot, result.journal, {keep, on_progress});
    return result;
  }

  static constexpr Shape plane{30, 26, 1};
  const Protocol five_slices_{.matrix = plane, .coils = 4, .calibration_lines = 12, .slices = 5, .repetitions = 2};
};
ON_EVERY_DEVICE(Engine, WorkersTest);

TEST_P(WorkersTest, AnyNumberGivesTheImagesAndTheJournalOfOne) {
  const Simulation simulation = simulate(five_slices_);
  for (const char* pipeline : {"sense", "grappa", "cs"}) {
    const Result one = run(device(), *simulation.scan, {.pipeline = pipeline});
    for (const auto& counts : {std::pair(2, 2), std::pair(3, 1), std::pair(5, 4)}) {
      const Result many = side_by_side(*simulation.scan, {.pipeline = pipeline}, counts.first, counts.second);
      EXPECT_LT(relative_error(many.images, exact(one.images)), 1e-4) << pipeline;
      EXPECT_EQ(many.journal.warnings, one.journal.warnings);
      EXPECT_EQ(many.journal.choices.size(), one.journal.choices.size());
      ASSERT_EQ(many.journal.solves.size(), one.journal.solves.size());
      for (std::size_t i = 0; i < one.journal.solves.size(); ++i)
        EXPECT_EQ(many.journal.solves[i].slice, one.journal.solves[i].slice);
    }
  }
}

TEST_P(WorkersTest, TheErrorIsThatOfTheFirstSliceToHaveOne) {
  const Simulation simulation = simulate(five_slices_);
  edit(*simulation.scan, [](AcquisitionHeader& readout, std::vector<float>& /*k*/, std::vector<Complex>& samples) {
    if (is_imaging(readout) && readout.counters.slice >= 2) samples[3].re = NAN;
  });
  const std::string alone = refusal([&] { run(device(), *simulation.scan); });
  EXPECT_THAT(alone, HasSubstr("not finite"));
  EXPECT_EQ(refusal([&] { side_by_side(*simulation.scan, {}, 4, 2); }), alone);
}

TEST_P(WorkersTest, ProgressRisesToOneAndMayStopTheWork) {
  const Simulation simulation = simulate(five_slices_);
  std::vector<double> seen;
  side_by_side(*simulation.scan, {}, 3, 3, [&](double done) { seen.push_back(done); });
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_EQ(seen.back(), 1);
  const auto stop = [](double done) {
    if (done > 0) throw Error("stopped");
  };
  EXPECT_EQ(refusal([&] { side_by_side(*simulation.scan, {}, 3, 1, stop); }), "stopped");
}

}  // namespace
}  // namespace mrirecon::test
