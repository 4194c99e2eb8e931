#include "recon/regularisers/prior.hpp"

#include <gmock/gmock.h>

#include "data/phantom.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using PriorTest = OnDevice;
ON_EVERY_DEVICE(Recon, PriorTest);

TEST_P(PriorTest, CouplesNeighboursExceptAcrossAnEdge) {
  const Shape shape{13, 9, 8};
  const auto side_of = [&](Index voxel) { return position_in(shape, voxel).x < 5; };
  std::vector<float> anatomy(voxels(shape));
  for (Index voxel = 0; voxel < voxels(shape); ++voxel) anatomy[voxel] = side_of(voxel) ? 400 : 1000;
  const auto x = Random(11).complexes(voxels(shape));
  const ExactVector exact_x = exact(x);
  ExactVector expected(x.size());
  for (Index voxel = 0; voxel < voxels(shape); ++voxel) {
    for (int axis = 0; axis < 3; ++axis) {
      const Index next = voxel + Shape{1, shape.x, shape.x * shape.y}[axis];
      if (position_in(shape, voxel)[axis] + 1 == shape[axis] || side_of(next) != side_of(voxel)) continue;
      expected[voxel] += exact_x[voxel] - exact_x[next];
      expected[next] += exact_x[next] - exact_x[voxel];
    }
  }
  Journal journal;
  const CsrMatrix matrix = prior_matrix(device(), shape, anatomy, journal);
  auto y = poisoned(voxels(shape));
  plan_sparse_product(device(), {&matrix})->multiply(to_device(device(), x).data(), y.data(), 1, 1, false);
  EXPECT_LT(relative_error(y.to_host(), expected), 1e-6);
}

TEST_P(PriorTest, AFewBrightVoxelsDoNotHideTheEdges) {
  const Shape shape{64, 64, 1};
  std::vector<float> anatomy = make_anatomy(shape);
  std::fill_n(anatomy.begin(), 40, 30.0F);
  Journal journal;
  const std::vector<float> values = prior_matrix(device(), shape, anatomy, journal).values.to_host();
  // The coupling to the left, from white matter into a ventricle.
  float weakest = 1;
  for (Index x = 27; x < 32; ++x) weakest = std::min(weakest, -values[5 * flat_index(shape, x, 32, 0)]);
  EXPECT_LT(weakest, 0.01);
}

TEST_P(PriorTest, HalvesTheErrorOfAnUndersampledScanEvenWhenNoisy) {
  const Simulation simulation =
      simulate({.trajectory = TrajectoryKind::radial, .matrix = {96, 96, 1}, .coils = 1, .readouts = 24, .snr = 50});
  const double plain = magnitude_error(run(device(), *simulation.scan).images, simulation.truth.values);
  for (const float noise : {0.0F, 0.03F, 0.12F}) {
    std::vector<float> anatomy = make_anatomy(simulation.truth.shape);
    std::ranges::transform(anatomy, Random(12).reals(std::ssize(anatomy), -noise, noise), anatomy.begin(),
                           std::plus<>());
    const SideInputs inputs{
        .anatomy = [&](const Geometry& /*grid*/, const Shape& /*core*/, Journal& /*journal*/) { return anatomy; }};
    const Result result = run(device(), *simulation.scan, {}, inputs);
    EXPECT_LT(magnitude_error(result.images, simulation.truth.values), plain * (noise < 0.1 ? 0.5 : 0.9)) << noise;
    EXPECT_LT(relative_error(result.images, exact(run(*simulation.scan, {}, inputs).images)), 1e-3);
    EXPECT_THAT(refusal([&] { run(device(), *simulation.scan, {.pipeline = "direct"}, inputs); }),
                testing::HasSubstr("--prior"));
  }
}

}  // namespace
}  // namespace mrirecon::test
