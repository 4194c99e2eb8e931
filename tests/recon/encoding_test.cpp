#include "recon/operators/coils.hpp"

#include <numeric>

#include "recon/operators/density.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/transforms.hpp"

namespace mrirecon::test {
namespace {

constexpr double accuracy = 4e-5;

class EncodingTest : public OnDevice {
 protected:
  Sampling random_lines(const Shape& shape, bool whole_readouts) {
    CartesianSampling pattern;
    for (std::int32_t line = 0; line < shape.y * shape.z; ++line) {
      if (line > 0 && random_.integer(0, 1) == 0) continue;
      pattern.lines.push_back(line);
      for (Index x = 0; x < shape.x; ++x)
        pattern.acquired.push_back(whole_readouts || random_.integer(0, 3) > 0 ? 1 : 0);
    }
    return {shape, pattern};
  }

  /// Judges forward, adjoint and both forms of the normal operator by the direct sums, for a batch of samplings.
  void expect_exact(const std::vector<Sampling>& samplings, Index channels) {
    const Shape shape = samplings.front().shape;
    const Index size = voxels(shape);
    SCOPED_TRACE(fmt::format("{} x {} x {}", shape.x, shape.y, shape.z));
    std::vector<Frame> frames;
    frames.reserve(samplings.size());
    for (const Sampling& sampling : samplings) frames.push_back({std::make_shared<Sampling>(sampling), channels});
    const auto maps = random_.complexes(channels * size);
    const auto device_maps = to_device(device(), maps);
    const auto x = random_.complexes(std::ssize(frames) * size);
    const auto device_x = to_device(device(), x);
    FourierPlanner planner(device(), settings_);
    const auto transforms = planner.plan(frames);
    const LinearOperator sensitivities = coils(device(), shape, device_maps.data(), channels);

    ExactVector normal;
    for (Index f = 0; f < std::ssize(frames); ++f) {
      const std::vector<KPoint> points = points_of(samplings[f]);
      ExactVector images = exact(maps);
      for (Index i = 0; i < channels * size; ++i)
        images[i] *= Exact(x[f * size + i % size].re, x[f * size + i % size].im);
      ExactVector samples = direct_forward(shape, points, images);
      for (std::size_t i = 0; i < samples.size(); ++i) samples[i] *= phi(points[i % points.size()]);
      const LinearOperator encoding = fourier(transforms[f], channels, Weighted::no) * sensitivities;
      auto got = poisoned(std::ssize(samples));
      encoding.forward(device_x.data() + f * size, got.data());
      EXPECT_LT(relative_error(got.to_host(), samples), accuracy);

      auto back = poisoned(size);
      (density_compensation(transforms[f], channels) * encoding).adjoint(rounded(samples).data(), back.data());
      for (std::size_t i = 0; i < samples.size(); ++i)
        samples[i] *= transforms[f]->weights()[i % points.size()] * phi(points[i % points.size()]);
      images = direct_adjoint(shape, points, samples);
      ExactVector sum(size);
      for (Index i = 0; i < channels * size; ++i) sum[i % size] += Exact(maps[i].re, -maps[i].im) * images[i];
      EXPECT_LT(relative_error(back.to_host(), sum), accuracy);
      normal.insert(normal.end(), sum.begin(), sum.end());
    }
    const LinearOperator all = transforms_of(frames, planner) * sensitivities;
    for (const LinearOperator& form : {adjoint(all) * all, all.normal()}) {
      auto y = poisoned(device_x.size());
      form.forward(device_x.data(), y.data());
      EXPECT_LT(relative_error(y.to_host(), normal), 2 * accuracy) << "Toeplitz: " << form.has(Trait::convolves);
    }
  }

  [[nodiscard]] double phi(const KPoint& k) const {
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t); };
    return settings_.basis == VoxelBasis::box ? sinc(k.x) * sinc(k.y) * sinc(k.z) : 1;
  }

  static std::vector<KPoint> points_of(const Sampling& sampling) {
    std::vector<KPoint> points(sampling.size());
    for (Index i = 0; i < sampling.size(); ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        points[i][axis] = static_cast<float>(sampling.cycles(i)[axis] / static_cast<double>(sampling.shape[axis]));
      }
    }
    return points;
  }

  Random random_{6};
  FourierSettings settings_{accuracy};
};
ON_EVERY_DEVICE(Recon, EncodingTest);

TEST_P(EncodingTest, MatchesTheDirectSumsOnRandomTrajectories) {
  for (const Shape shape : {Shape{16, 16, 1}, {17, 10, 1}, {7, 8, 5}, {1, 9, 6}, {21, 1, 1}, {6, 1, 7}}) {
    expect_exact({{shape, random_.points(150)}, {shape, random_.points(91)}}, 3);
  }
}

TEST_P(EncodingTest, MatchesTheDirectSumsOnRandomLines) {
  for (const Shape shape : {Shape{12, 16, 1}, {11, 13, 1}, {5, 6, 7}, {1, 9, 10}}) {
    expect_exact({random_lines(shape, true), random_lines(shape, true)}, 2);
    expect_exact({random_lines(shape, true), random_lines(shape, false)}, 3);
  }
}

TEST_P(EncodingTest, EveryMethodMatchesWithEitherVoxelBasis) {
  for (const VoxelBasis basis : {VoxelBasis::point, VoxelBasis::box}) {
    for (const FourierMethod method :
         {FourierMethod::toeplitz, FourierMethod::nufft, FourierMethod::sparse, FourierMethod::exact}) {
      settings_ = {accuracy, method, basis};
      for (const Shape shape : {Shape{19, 6, 1}, {6, 5, 4}}) expect_exact({{shape, random_.points(120)}}, 5);
    }
    settings_.method = FourierMethod::toeplitz;
    expect_exact({random_lines({6, 9, 4}, true)}, 2);
  }
}

TEST_P(EncodingTest, FramesWithOneSamplingShareOneKernel) {
  const Sampling sampling{{9, 12, 1}, random_.points(80)};
  expect_exact({sampling, sampling, sampling}, 2);
}

TEST_P(EncodingTest, DensityWeightsAreTheAreasOfRadialSamples) {
  constexpr Index spokes = 120;
  constexpr Index samples = 96;
  Trajectory points;
  for (Index i = 0; i < spokes * samples; ++i) {
    const Index spoke = i / samples;
    const Complex k =
        phasor(0.5 * static_cast<double>(spoke) / spokes) * ((static_cast<float>(i % samples) + 0.5F) / samples - 0.5F);
    points.push_back({k.re, k.im, 0});
  }
  const auto weights = density_weights(device(), {48, 48, 1}, points).to_host();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double radius = std::hypot(points[i].x, points[i].y);
    if (radius > 0.06 && radius < 0.42) {
      EXPECT_NEAR(weights[i] / (std::numbers::pi * radius / (spokes * samples)), 1, 0.02);
    }
  }
  EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), std::numbers::pi / 4, 0.03);
}

TEST_P(EncodingTest, DensityWeightsOfAFullGridDoNotDependOnItsSize) {
  const auto cells_per_sample = [&](const Shape& shape) {
    Trajectory points(voxels(shape));
    for (Index i = 0; i < voxels(shape); ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        const Index cell = position_in(shape, i)[axis] - shape[axis] / 2;
        points[i][axis] = static_cast<float>(cell) / static_cast<float>(shape[axis]);
      }
    }
    std::vector<float> weights = density_weights(device(), shape, points).to_host();
    for (float& weight : weights) weight *= static_cast<float>(voxels(shape));
    return weights;
  };
  // Samples that are only just dense enough lose a little to the window's aliases, along each axis.
  const float along_axis = std::sqrt(cells_per_sample({16, 16, 1}).front());
  EXPECT_NEAR(along_axis, 1, 0.025);
  for (Index thin = 2; thin <= 19; ++thin) {
    for (const Shape shape : {Shape{13, 11, thin}, {2 * thin + 21, thin, 1}}) {
      for (const float cells : cells_per_sample(shape))
        ASSERT_NEAR(cells, std::pow(along_axis, shape.z > 1 ? 3 : 2), 1e-3) << shape.y << " x " << shape.z;
    }
  }
}

}  // namespace
}  // namespace mrirecon::test
