#include <gmock/gmock.h>

#include "data/phantom.hpp"
#include "engine/device_choice.hpp"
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

/// The choice of device, with a stand-in for the GPU that has the CPU's kernels and is never given work.
class DeviceChoiceTest : public testing::Test {
 protected:
  struct SmallGpu final : Device {
    [[nodiscard]] std::string name() const override { return "cuda:0"; }
    [[nodiscard]] std::string hardware() const override { return "small"; }
    [[nodiscard]] std::size_t available_bytes() const override { return bytes; }
    [[nodiscard]] const Catalog* catalog() const override { return nullptr; }
    void* allocate(std::size_t /*bytes*/) override { throw Error("not a real device"); }
    void release(void* /*memory*/) noexcept override {}
    void zero(void* /*memory*/, std::size_t /*bytes*/) override {}
    void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
    void wait() override {}
    [[nodiscard]] std::unique_ptr<Device> open_another() const override { throw Error("not a real device"); }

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
    const Allotment allotment = choice.settle(job_, journal_);
    fit_ = allotment.fit;
    return allotment.device.name();
  }

  Simulation simulation_ = simulate({.trajectory = radial, .matrix = {48, 48, 1}, .coils = 4, .repetitions = 8});
  Journal journal_;
  Job job_;
  Fit fit_{};
};

TEST_F(DeviceChoiceTest, AKeptGpuServesTheNextScanWithNothingOfTheLastOnesChoices) {
  std::unique_ptr<Device> kept;
  int opened = 0;
  for (int scan = 0; scan < 3; ++scan) {
    job_ = plan_job(*simulation_.scan, {}, {}, journal_);
    DeviceChoice choice({.device = "cuda", .kept_gpu = &kept}, {}, [&](int /*ordinal*/) {
      ++opened;
      auto gpu = std::make_unique<SmallGpu>();
      gpu->bytes = std::size_t{1} << 33;
      return gpu;
    });
    choice.consider(job_, journal_);
    Choices& choices = choice.settle(job_, journal_).device.choices();
    EXPECT_TRUE(choices.used.empty());
    choices.used["fft"].insert("cufft");
  }
  EXPECT_EQ(opened, 1);
  EXPECT_NE(kept, nullptr);
}

TEST(Siblings, AreTakenBackWithTheirPeakAndServeAgainWithoutIt) {
  const auto device = open_cpu();
  std::unique_ptr<Device> sibling = device->open_sibling();
  const Device* first = sibling.get();
  static_cast<void>(Buffer<float>(*sibling, 100));
  device->take_back(std::move(sibling));
  EXPECT_EQ(device->peak_bytes(), 400U);
  sibling = device->open_sibling();
  EXPECT_EQ(sibling.get(), first);
  EXPECT_EQ(sibling->peak_bytes(), 0U);
}

TEST_F(DeviceChoiceTest, AGpuMustRepayItsStart) {
  EXPECT_EQ(choose({}, 1e10, 5), "cpu");
  EXPECT_EQ(choose({}, 1e10, 100000), "cuda:0");
  EXPECT_EQ(choose({}, 0, 100000), "cpu");
  EXPECT_EQ(choose({}, 1e10, 100000, {.gpu = DeviceTuning{.start_seconds = 1e4}}), "cpu");
  EXPECT_EQ(choose({}, 1e10, 5, {.cpu = DeviceTuning{.slowness = {{"non-cartesian 2D", 1e4}}}}), "cuda:0");
}

TEST_F(DeviceChoiceTest, WhatDoesNotFitRunsInBatchesThenOnTheCpuOrIsRefused) {
  choose({"cuda"}, 1e10, 5);
  EXPECT_EQ(fit_.images_at_once, 8);
  EXPECT_EQ(choose({"cuda"}, 0.95 * fit_.bytes, 5), "cuda:0");
  EXPECT_LT(fit_.images_at_once, 8);

  EXPECT_EQ(choose({}, 1e5, 100000), "cpu");
  EXPECT_THAT(journal_.warnings.at("device"), HasSubstr("runs on the CPU"));
  EXPECT_EQ(fit_.images_at_once, 8);
  EXPECT_THAT(refusal([&] { choose({"cuda"}, 1e5, 5); }),
              testing::ContainsRegex("needs [0-9]+ MiB of memory on the GPU"));
  EXPECT_THAT(refusal([&] {
                choose({"cpu", 1e5}, 1e10, 5);
              }),
              testing::ContainsRegex("needs [0-9]+ MiB of memory on the CPU"));
}

TEST_F(DeviceChoiceTest, RanksTakeTheGpusInTurnAndShareTheirMemory) {
  // The images must outweigh the calibration, so that a third of the memory is enough for some.
  simulation_ = simulate({.trajectory = radial, .matrix = {160, 160, 1}, .coils = 2, .readouts = 20, .repetitions = 8});
  const auto seat = [&](const char* device, int rank) {
    job_ = plan_job(*simulation_.scan, {}, {}, journal_);
    SmallGpu measured;
    const double bytes = 1.95 * fit_memory(job_, measured).bytes;
    int taken = -1;
    const auto open = [&](int ordinal) {
      taken = ordinal;
      auto gpu = std::make_unique<SmallGpu>();
      gpu->bytes = static_cast<std::size_t>(bytes);
      return gpu;
    };
    DeviceChoice choice({.device = device, .local_rank = rank, .local_ranks = 3}, {}, open, [] { return 2; });
    choice.consider(job_, journal_);
    const Fit fit = choice.settle(job_, journal_).fit;
    return std::pair(taken, fit.images_at_once == 8);
  };
  EXPECT_EQ(seat("cuda", 0), std::pair(0, false));
  EXPECT_EQ(seat("cuda", 1), std::pair(1, true));
  EXPECT_EQ(seat("cuda", 2), std::pair(0, false));
  EXPECT_EQ(seat("cuda:1", 0), std::pair(1, false));
}

TEST(BatchesTest, SharesAreWholeBatchesAndAboutEqual) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<BatchPlan> batches(random.integer(1, 30));
    Index total = 0;
    for (Index i = 0; i < std::ssize(batches); ++i) {
      batches[i] = {i, std::vector<FrameKey>(random.integer(1, 16)), {}};
      total += std::ssize(batches[i].images);
    }
    const Index parts = random.integer(1, 40);
    EXPECT_FALSE(share_of(batches, 0, parts).empty());
    std::vector<int> taken(batches.size());
    for (Index part = 0; part < parts; ++part) {
      Index images = 0;
      for (const BatchPlan& batch : share_of(batches, part, parts)) {
        ++taken[batch.slice];
        images += std::ssize(batch.images);
      }
      EXPECT_LE(images, total / parts + 16);
    }
    EXPECT_EQ(taken, std::vector(batches.size(), 1));
  }
}

TEST(BatchesTest, EachShareOfALongSeriesHasSomeOfEverySlice) {
  std::vector<BatchPlan> batches(Index{5} * 4);
  for (Index i = 0; i < std::ssize(batches); ++i) batches[i] = {i / 4, std::vector<FrameKey>(16), {}};
  for (Index part = 0; part < 4; ++part) {
    std::vector<Index> slices;
    for (const BatchPlan& batch : share_of(batches, part, 4)) slices.push_back(batch.slice);
    EXPECT_EQ(slices, (std::vector<Index>{0, 1, 2, 3, 4}));
  }
}

}  // namespace
}  // namespace mrirecon::test
