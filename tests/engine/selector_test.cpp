#include <gmock/gmock.h>

#include "data/phantom.hpp"
#include "engine/cost.hpp"
#include "engine/device_choice.hpp"
#include "engine/memory.hpp"
#include "engine/driver.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;
using testing::HasSubstr;

TEST(Variants, TheFastestOnTheNearestMeasuredProblemIsPickedUnlessOneIsForced) {
  const auto device = open_cpu();
  const auto pick = [&](const char* kind, double size) {
    return pick_variant(*device, "p", {kind, size}, {"a", "b", "c"}, 1);
  };
  EXPECT_EQ(pick("k", 100), 1);
  device->choices().timings = {{"p", {"k", 100}, {{"a", 1}, {"b", 2}, {"gone", 0.1}}},
                               {"p", {"k", 1000}, {{"a", 3}, {"b", 2}, {"c", 1}}},
                               {"p", {"close", 100}, {{"a", 0.99}, {"b", 1}}}};
  EXPECT_EQ(pick("k", 200), 0);
  EXPECT_EQ(pick("k", 500), 2);
  EXPECT_EQ(pick("k", 1e6), 1);
  EXPECT_EQ(pick("close", 100), 1);
  device->choices().forced["p"] = "c";
  EXPECT_EQ(pick("k", 100), 2);
  device->choices().forced["p"] = "d";
  EXPECT_THAT(refusal([&] { pick("k", 100); }), HasSubstr("it has a, b, c"));
}

/// The choice of device, with a stand-in for the GPU that is never given work.
class DeviceChoiceTest : public testing::Test {
 protected:
  struct SmallGpu final : Device {
    [[nodiscard]] std::string name() const override { return "cuda:0"; }
    [[nodiscard]] std::string hardware() const override { return "small"; }
    [[nodiscard]] std::size_t available_bytes() const override { return bytes; }
    [[nodiscard]] const Catalog* catalog() const override { return &empty; }
    void* allocate(std::size_t /*bytes*/) override { throw Error("not a real device"); }
    void release(void* /*memory*/) noexcept override {}
    void zero(void* /*memory*/, std::size_t /*bytes*/) override {}
    void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
    void wait() override {}

    Catalog empty;
    std::size_t bytes = 0;
  };

  std::string choose(const DeviceOptions& options, double gpu_bytes, int iterations, const Tuning& tuning = {}) {
    journal_ = {};
    job_ = plan_job(*simulation_.scan, {.iterations = iterations, .tolerance = 0}, {}, journal_);
    DeviceChoice choice(options, tuning, [gpu_bytes](int /*ordinal*/) {
      if (gpu_bytes == 0) throw Error("no driver");
      auto gpu = std::make_unique<SmallGpu>();
      gpu->bytes = static_cast<std::size_t>(gpu_bytes);
      return gpu;
    });
    choice.consider(job_, journal_);
    return choice.settle(job_, journal_).name();
  }

  Simulation simulation_ = simulate({.trajectory = radial, .matrix = {48, 48, 1}, .coils = 4, .repetitions = 8});
  Journal journal_;
  Job job_;
};

TEST_F(DeviceChoiceTest, AGpuMustRepayItsStart) {
  EXPECT_EQ(choose({}, 1e10, 5), "cpu");
  EXPECT_EQ(choose({}, 1e10, 100000), "cuda:0");
  EXPECT_EQ(choose({}, 0, 100000), "cpu");
  EXPECT_EQ(choose({}, 1e10, 100000, {.gpu = DeviceTuning{.start_seconds = 1e4}}), "cpu");
  EXPECT_EQ(choose({}, 1e10, 5, {.cpu = DeviceTuning{.slowness = {{"non-cartesian 2D", 1e4}}}}), "cuda:0");
}

TEST_F(DeviceChoiceTest, WhatDoesNotFitRunsInBatchesThenOnTheCpuOrIsRefused) {
  choose({"cuda"}, 1e10, 5);
  EXPECT_EQ(job_.images_at_once(), 8);
  EXPECT_EQ(choose({"cuda"}, predict_bytes(job_, true) / 2, 5), "cuda:0");
  EXPECT_LT(job_.images_at_once(), 8);

  EXPECT_EQ(choose({}, 1e5, 100000), "cpu");
  EXPECT_THAT(journal_.warnings.at("device"), HasSubstr("runs on the CPU"));
  EXPECT_EQ(job_.images_at_once(), 8);
  EXPECT_THAT(refusal([&] { choose({"cuda"}, 1e5, 5); }),
              testing::ContainsRegex("needs [0-9]+ MiB of memory on the GPU"));
  EXPECT_THAT(refusal([&] {
                choose({"cpu", 1e5}, 1e10, 5);
              }),
              testing::ContainsRegex("needs [0-9]+ MiB of memory on the CPU"));
}

TEST_F(DeviceChoiceTest, RanksTakeTheGpusInTurnAndShareTheirMemory) {
  const auto seat = [&](const char* device, int rank) {
    job_ = plan_job(*simulation_.scan, {}, {}, journal_);
    const double bytes = 1.5 * predict_bytes(job_, true);
    int taken = -1;
    const auto open = [&](int ordinal) {
      taken = ordinal;
      auto gpu = std::make_unique<SmallGpu>();
      gpu->bytes = static_cast<std::size_t>(bytes);
      return gpu;
    };
    DeviceChoice choice({.device = device, .local_rank = rank, .local_ranks = 3}, {}, open, [] { return 2; });
    choice.consider(job_, journal_);
    choice.settle(job_, journal_);
    return std::pair(taken, job_.images_at_once() == 8);
  };
  EXPECT_EQ(seat("cuda", 0), std::pair(0, false));
  EXPECT_EQ(seat("cuda", 1), std::pair(1, true));
  EXPECT_EQ(seat("cuda", 2), std::pair(0, false));
  EXPECT_EQ(seat("cuda:1", 0), std::pair(1, false));
}

TEST(UnitsTest, SharesAreWholeUnitsAndAboutEqual) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<BatchPlan> units(random.integer(1, 30));
    Index total = 0;
    for (Index i = 0; i < std::ssize(units); ++i) {
      units[i] = {i, std::vector<FrameKey>(random.integer(1, 16)), {}};
      total += std::ssize(units[i].images);
    }
    const Index parts = random.integer(1, 40);
    EXPECT_FALSE(share_of(units, 0, parts).empty());
    std::vector<int> taken(units.size());
    for (Index part = 0; part < parts; ++part) {
      Index images = 0;
      for (const BatchPlan& unit : share_of(units, part, parts)) {
        ++taken[unit.slice];
        images += std::ssize(unit.images);
      }
      EXPECT_LE(images, total / parts + 16);
    }
    EXPECT_EQ(taken, std::vector(units.size(), 1));
  }
}

TEST(UnitsTest, EachShareOfALongSeriesHasSomeOfEverySlice) {
  std::vector<BatchPlan> units(Index{5} * 4);
  for (Index i = 0; i < std::ssize(units); ++i) units[i] = {i / 4, std::vector<FrameKey>(16), {}};
  for (Index part = 0; part < 4; ++part) {
    std::vector<Index> slices;
    for (const BatchPlan& unit : share_of(units, part, 4)) slices.push_back(unit.slice);
    EXPECT_EQ(slices, (std::vector<Index>{0, 1, 2, 3, 4}));
  }
}

using MemoryTest = OnDevice;
ON_EVERY_DEVICE(Recon, MemoryTest);

TEST_P(MemoryTest, ThePredictionCoversWhatIsAllocated) {
  const std::vector<std::pair<Protocol, Options>> cases{
      {{.matrix = {128, 110, 1}, .repetitions = 3}, {}},
      {{.matrix = {64, 40, 32}, .coils = 2}, {.pipeline = "direct"}},
      {{.matrix = {64, 40, 32}, .coils = 6}, {.pipeline = "grappa"}},
      {{.matrix = {128, 110, 1}, .repetitions = 3}, {.map_sets = 2}},
      {{.trajectory = radial, .matrix = {130, 130, 1}, .coils = 4, .readouts = 40, .slices = 2, .repetitions = 2}, {}},
      {{.trajectory = spiral, .matrix = {96, 96, 1}, .coils = 4}, {.fourier = FourierMethod::sparse}},
      {{.matrix = {64, 40, 32}, .coils = 2}, {.sparsity = {{Sparsity::wavelet}, {Sparsity::total_variation}}}},
      {{.matrix = {64, 60, 1}, .coils = 2, .repetitions = 20},
       {.sparsity = {{Sparsity::low_rank}, {Sparsity::temporal_variation}}}},
      {{.matrix = {64, 40, 32}, .coils = 2, .acceleration = 1, .echo_times_ms = {5, 9}}, {.pipeline = "t2"}},
      {{.trajectory = radial, .matrix = {33, 33, 33}, .coils = 1, .readouts = 200}, {}}};
  for (auto each : cases) {
    const auto fresh = device().is_cpu() ? open_cpu() : open_cuda(0);
    each.second.iterations = 2;
    const SideInputs inputs{.anatomy = each.first.coils > 1
                                           ? PlacedImage{}
                                           : [](const Geometry& grid, const Shape& /*core*/, Journal& /*journal*/) {
                                               return make_anatomy(grid.matrix);
                                             }};
    const Result result = run(*fresh, *simulate(each.first).scan, each.second, inputs);
    EXPECT_LE(fresh->peak_bytes(), predict_device_bytes(result.job, !fresh->is_cpu())) << each.first.matrix.x;
  }
}

TEST_P(MemoryTest, SmallerBatchesGiveTheSameImagesInLessMemory) {
  for (const TrajectoryKind kind : {cartesian, radial}) {
    const Simulation simulation = simulate({.trajectory = kind, .matrix = {44, 44, 1}, .coils = 5, .repetitions = 3});
    const SideInputs inputs{&simulation.coil_maps};
    const auto roomy = device().is_cpu() ? open_cpu() : open_cuda(0);
    Result result = run(*roomy, *simulation.scan, {}, inputs);
    const ExactVector expected = exact(result.images);

    Job least = result.job;
    EXPECT_FALSE(fit_memory(least, 0, !device().is_cpu()));
    DeviceChoice choice({GetParam(), predict_bytes(least, !device().is_cpu())});
    choice.consider(result.job, result.journal);
    std::ranges::fill(result.images, Complex{});
    reconstruct(*simulation.scan, result.job, inputs,
                [&]() -> Device& { return choice.settle(result.job, result.journal); }, result.journal,
                {[&](Index /*series*/, Index /*slice*/, Index frame, auto image) {
                  std::ranges::copy(image, result.images.begin() + frame * 44 * 44);
                }});
    EXPECT_EQ(result.job.images_at_once(), 1);
    EXPECT_EQ(result.job.channel_batch, 1);
    EXPECT_LT(choice.get().peak_bytes(), roomy->peak_bytes());
    EXPECT_LT(relative_error(result.images, expected), 1e-4);
  }
}

}  // namespace
}  // namespace mrirecon::test
