#include "primitives/histogram/histogram.hpp"

#include <gmock/gmock.h>

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

using HistogramTest = OnDevice;
ON_EVERY_DEVICE(Primitives, HistogramTest);

TEST_P(HistogramTest, CountsAndWeighsSpreadAndCrowdedPoints) {
  Random random(10);
  // Powers of two and coordinates of few digits, so that double precision puts each point in the same bin.
  const Histogram::Spec spec{{29, 13, 7}, {-0.5F, -0.25F, -0.5F}, {32, 16, 8}};
  for (const double crowded : {0.0, 0.9, 1.0}) {
    std::vector<KPoint> points = random.points(40003);
    for (KPoint& point : points) {
      const float scale = random.reals(1, 0, 1)[0] < crowded ? 40 : 4096;
      for (int axis = 0; axis < 3; ++axis) point[axis] = std::round(point[axis] * scale) / 4096;
    }
    points.insert(points.end(),
                  {{NAN, 0, 0}, {0, INFINITY, 0}, {0, 0, -1e30F}, {-0.5F, -0.25F, -0.5F}, {13.0F / 32, 0, 0}});
    const auto weights = random.reals(std::ssize(points), -1, 3);

    std::vector<std::uint32_t> counts(voxels(spec.bins));
    std::vector<double> sums(counts.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Triple<double> at{std::floor((points[i].x + 0.5) * 32), std::floor((points[i].y + 0.25) * 16),
                              std::floor((points[i].z + 0.5) * 8)};
      if (!(at.x >= 0 && at.x < 29 && at.y >= 0 && at.y < 13 && at.z >= 0 && at.z < 7)) continue;
      const auto bin = static_cast<std::size_t>(at.x + 29 * (at.y + 13 * at.z));
      ++counts[bin];
      sums[bin] += weights[i];
    }

    const auto histogram = plan_histogram(device(), spec);
    const auto device_points = to_device(device(), points);
    auto got_counts = to_device(device(), std::vector<std::uint32_t>(counts.size(), 7));
    auto got_sums = to_device(device(), std::vector<double>(counts.size(), NAN));
    histogram->count(device_points.data(), device_points.size(), got_counts.data());
    histogram->weigh(device_points.data(), to_device(device(), weights).data(), device_points.size(), got_sums.data());
    EXPECT_EQ(got_counts.to_host(), counts);
    EXPECT_THAT(got_sums.to_host(), testing::Pointwise(testing::DoubleNear(1e-8), sums));
    histogram->count(device_points.data(), 0, got_counts.data());
    EXPECT_THAT(got_counts.to_host(), testing::Each(0U));
  }
}

}  // namespace
}  // namespace mrirecon::test
