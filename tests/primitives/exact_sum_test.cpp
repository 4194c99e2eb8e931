#include "primitives/exact_sum/exact_sum.hpp"

#include <future>

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

ExactVector term_by_term(const ExactSum::Spec& spec, const std::vector<Complex>& values) {
  const bool forward = spec.direction == Direction::forward;
  const ExactVector in = exact(values);
  const Index inputs = forward ? voxels(spec.shape) : std::ssize(spec.points);
  const Index channels = std::ssize(in) / inputs;
  ExactVector out(channels * spec.outputs());
  for (Index n = 0; n < voxels(spec.shape); ++n) {
    for (Index m = 0; m < std::ssize(spec.points); ++m) {
      double turns = spec.has_field() ? double{spec.off_resonance_hz[n]} * spec.times_s[m] : 0;
      for (int axis = 0; axis < 3; ++axis) {
        const Index x = position_in(spec.shape, n)[axis] - spec.shape[axis] / 2;
        turns += double{spec.points[m][axis]} * static_cast<double>(x);
      }
      const Exact wave = std::polar(1.0, (forward ? -two_pi : two_pi) * turns);
      for (Index c = 0; c < channels; ++c)
        out[c * spec.outputs() + (forward ? m : n)] += wave * in[c * inputs + (forward ? n : m)];
    }
  }
  return out;
}

class ExactSumTest : public OnDevice {
 protected:
  void expect_exact(const ExactSum::Spec& spec, Index channels, double limit = 2e-6) {
    const auto in = random_.complexes(channels * voxels(spec.shape) * std::ssize(spec.points) / spec.outputs());
    const ExactVector expected = term_by_term(spec, in);
    for_every_variant(ExactSum::primitive_name, [&] {
      auto out = poisoned(channels * spec.outputs());
      plan_exact_sum(device(), spec)->apply(to_device(device(), in).data(), out.data(), channels);
      EXPECT_LT(relative_error(out.to_host(), expected), limit) << spec.shape.x << " x " << spec.shape.y;
    });
  }

  Random random_{7};
};
ON_EVERY_DEVICE(Primitives, ExactSumTest);

TEST_P(ExactSumTest, MatchesTheSumsOnAwkwardSizes) {
  for (const Shape shape : {Shape{1, 1, 1}, {16, 9, 1}, {131, 2, 1}, {7, 11, 7}, {1, 5, 3}, {130, 17, 1}, {3, 4, 19}}) {
    for (const Direction direction : {Direction::forward, Direction::inverse}) {
      expect_exact({shape, random_.points(random_.integer(20, 90)), direction}, random_.integer(1, 9));
    }
  }
  expect_exact({{6, 5, 1}, random_.points(4500), Direction::inverse}, 5);
}

TEST_P(ExactSumTest, StaysAccurateOnALargeMatrixAndPastTheBandwidth) {
  std::vector<KPoint> points = random_.points(20);
  points.insert(points.end(), {{0.5F, -0.5F, 0}, {-1.3F, 0.7F, 0}, {-1e-20F, 2.5F, 0}});
  expect_exact({{8190, 2, 1}, points, Direction::inverse}, 1, 4e-6);
  expect_exact({{2, 8191, 1}, points, Direction::forward}, 1, 4e-6);
}

TEST_P(ExactSumTest, TakesAnOffResonanceTerm) {
  const Shape shape{5, 4, 17};
  const auto field = random_.reals(voxels(shape), -300, 300);
  const auto times = random_.reals(200, -0.005F, 0.04F);
  for (const Direction direction : {Direction::forward, Direction::inverse}) {
    expect_exact({shape, random_.points(200), direction, field, times}, 5, 1e-5);
  }
  EXPECT_THROW(plan_exact_sum(device(), {shape, random_.points(199), Direction::forward, field, times}), Error);
}

TEST_P(ExactSumTest, ConcurrentSumsDoNotCorruptEachOther) {
  const auto mean_error = [kind = GetParam()](unsigned seed) {
    const auto own = kind == "cpu" ? open_cpu() : open_cuda(0);
    own->choices().forced[ExactSum::primitive_name] = "direct";
    Random random(seed);
    const auto points = random.points(6000);
    const ExactSum::Spec spec{{8, 6, 1}, points, Direction::inverse};
    const auto in = random.complexes(6000);
    const ExactVector expected = term_by_term(spec, in);
    const auto samples = to_device(*own, in);
    const auto plan = plan_exact_sum(*own, spec);
    Buffer<Complex> image(*own, 48);
    double mean = 0;
    for (int round = 0; round < 20; ++round) {
      plan->apply(samples.data(), image.data(), 1);
      mean += relative_error(image.to_host(), expected) / 20;
    }
    return mean;
  };
  std::vector<std::future<double>> runs(3);
  for (unsigned seed = 0; seed < 3; ++seed) runs[seed] = std::async(std::launch::async, mean_error, seed);
  for (auto& result : runs) EXPECT_LT(result.get(), 2e-6);
}

}  // namespace
}  // namespace mrirecon::test
