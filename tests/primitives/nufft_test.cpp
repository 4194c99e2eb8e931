#include "primitives/nufft/nufft.hpp"

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

class NufftTest : public OnDevice {
 protected:
  void expect_accurate(const Shape& shape, const std::vector<KPoint>& points, Index channels,
                       std::initializer_list<double> accuracies) {
    const auto images = random_.complexes(channels * voxels(shape));
    const auto samples = random_.complexes(channels * std::ssize(points));
    const ExactVector forward = direct_forward(shape, points, exact(images));
    const ExactVector adjoint = direct_adjoint(shape, points, exact(samples));
    for (const double accuracy : accuracies) {
      SCOPED_TRACE(fmt::format("{} x {} x {} at {}", shape.x, shape.y, shape.z, accuracy));
      const auto check = [&] {
        const auto nufft = plan_nufft(device(), {shape, points, accuracy, 9, stored_});
        auto got_samples = poisoned(std::ssize(samples));
        auto got_images = poisoned(std::ssize(images));
        nufft->forward(to_device(device(), images).data(), got_samples.data(), channels);
        nufft->adjoint(to_device(device(), samples).data(), got_images.data(), channels);
        EXPECT_LT(relative_error(got_samples.to_host(), forward), accuracy);
        EXPECT_LT(relative_error(got_images.to_host(), adjoint), accuracy);
      };
      check();
      device().choices().forced["nufft"] = "fft";
      for_every_variant(Gridder::primitive_name, check);
      device().choices().forced.clear();
    }
  }

  Random random_{2};
  bool stored_ = false;
};
ON_EVERY_DEVICE(Primitives, NufftTest);

TEST_P(NufftTest, MeetsEveryAccuracy) {
  for (const Shape shape : {Shape{32, 32, 1}, {16, 16, 16}, {9, 20, 15}}) {
    expect_accurate(shape, random_.points(700), 2, {2e-2, 1e-2, 2.5e-3, 1e-3, 3e-4, 1e-4, 4e-5, 1e-5, 5e-6, 1e-6});
  }
}

TEST_P(NufftTest, TakesAwkwardShapesAndChannelCounts) {
  for (const Shape shape : {Shape{37, 1, 1}, {1, 23, 9}, {25, 1, 2}, {2, 3, 1}, {41, 27, 1}, {5, 13, 3}, {1, 1, 1}}) {
    expect_accurate(shape, random_.points(random_.integer(50, 400)), random_.integer(1, 20), {1e-4});
  }
}

TEST_P(NufftTest, TakesEveryLengthOfAPrunedAxis) {
  for (const Index size : {51, 64, 65, 96, 127, 160, 191, 255, 256, 319, 384, 512}) {
    expect_accurate({size, 63, 1}, random_.points(60), 2, {1e-4});
    expect_accurate({62, size, 1}, random_.points(60), 1, {1e-4});
  }
  expect_accurate({61, 64, 59}, random_.points(40), 2, {1e-4});
  EXPECT_TRUE(device().choices().used.at("nufft").contains(device().is_cpu() ? "banded" : "pruned"));
}

TEST_P(NufftTest, TakesCrowdedSamplesAndThoseOnOrPastTheEdge) {
  std::vector<KPoint> points = random_.points(3000);
  for (KPoint& k : points) k = {k.x * 0.02F, k.y * 0.02F, k.z * 0.02F};
  for (const float k : {-0.5F, 0.5F, 0.0F, -1e-12F, 0.52F, -1.25F, 0.25F}) points.push_back({k, -k, k});
  expect_accurate({14, 11, 1}, points, 3, {1e-4});
  expect_accurate({8, 6, 5}, points, 1, {1e-4});
}

TEST_P(NufftTest, AStoredMatrixIsAsAccurate) {
  stored_ = true;
  for (const Shape shape : {Shape{21, 16, 1}, {1, 9, 12}, {7, 8, 5}})
    expect_accurate(shape, random_.points(300), 5, {1e-2, 1e-5});
  EXPECT_EQ(device().choices().used.at("gridding"), std::set<std::string>{"sparse"});
}

TEST_P(NufftTest, RefusesAnAccuracyBeyondSinglePrecision) {
  EXPECT_THROW(plan_nufft(device(), {{8, 8, 1}, random_.points(4), 1e-8}), Error);
}

}  // namespace
}  // namespace mrirecon::test
