// What spares work on everyday scans must give what the general way does.

#include "primitives/vector/dense_product.hpp"
#include "recon/operators/coils.hpp"
#include "recon/operators/fourier_operator.hpp"
#include "recon/operators/slice_sum.hpp"
#include "recon/operators/unfolding.hpp"
#include "support/engine_cases.hpp"
#include "support/on_device.hpp"
#include "support/transforms.hpp"

namespace mrirecon::test {
namespace {

class ShortcutsTest : public OnDevice {
 protected:
  std::vector<Complex> applied(const LinearOperator& a, const std::vector<Complex>& x) {
    auto out = poisoned(a.range().elements());
    a.forward(to_device(device(), x).data(), out.data());
    return out.to_host();
  }

  /// A^H A x by direct sums, for samples that all have one weight.
  static ExactVector normal_by_sums(const Sampling& sampling, const std::vector<Complex>& maps,
                                    const std::vector<Complex>& x, double weight) {
    std::vector<KPoint> points(sampling.size());
    for (Index i = 0; i < sampling.size(); ++i) {
      for (int axis = 0; axis < 3; ++axis)
        points[i][axis] = static_cast<float>(sampling.cycles(i)[axis] / static_cast<double>(sampling.shape[axis]));
    }
    const ExactVector sensitivities = exact(maps);
    ExactVector coil_images = sensitivities;
    for (std::size_t i = 0; i < coil_images.size(); ++i)
      coil_images[i] *= Exact(x[i % x.size()].re, x[i % x.size()].im);
    coil_images = direct_adjoint(sampling.shape, points, direct_forward(sampling.shape, points, coil_images));
    ExactVector sum(x.size());
    for (std::size_t i = 0; i < coil_images.size(); ++i)
      sum[i % x.size()] += weight * std::conj(sensitivities[i]) * coil_images[i];
    return sum;
  }

  Random random_{19};
};
ON_EVERY_DEVICE(Recon, ShortcutsTest);

TEST_P(ShortcutsTest, SimultaneousSlicesFoldAsTheirSumsDo) {
  constexpr Index channels = 7;
  constexpr Index slices = 3;
  const Shape shape{5, 24, 1};
  const Index size = voxels(shape);
  Sampling sampling{shape, CartesianSampling{{}, std::vector<std::uint8_t>(size / 2, 1)}};
  for (std::int32_t y = 1; y < shape.y; y += 2) {
    std::get<CartesianSampling>(sampling.pattern).lines.push_back(y);
    sampling.is_backward.push_back(y % 4 == 1);
  }
  SlicePhases phases{2, {{0.1, 0.3, 0.2}, {0.15, 0.35 - 1.0 / 3, 0.25 - 2.0 / 3}, {0.1, 0.3 - 2.0 / 3, 0.2 - 4.0 / 3}}};
  const std::vector<Complex> maps = random_.complexes(channels * slices * size);
  const std::vector<Complex> x = random_.complexes(slices * size);
  const Buffer<Complex> on_device = to_device(device(), maps);
  for (const std::vector<LinePhase>& ghosts : {std::vector<LinePhase>(), {{0.1, 0.03}, {0, 0}, {-0.07, -0.02}}}) {
    phases.ghosts = ghosts;
    ExactVector expected(x.size());
    const ExactVector sensitivities = exact(maps);
    const ExactVector image = exact(x);
    for (Index row = 0; row < channels * sampling.size(); ++row) {
      const Index sample = row % sampling.size();
      const Triple<double> k = sampling.cycles(sample);
      ExactVector terms(x.size());
      Exact sum = 0;
      for (Index i = 0; i < std::ssize(x); ++i) {
        const Shape at{i % shape.x - shape.x / 2, i % size / shape.x - shape.y / 2, i / size};
        const double turns = phases.of(at.z, std::llround(k.y), sampling.is_backward[sample / shape.x]).at(at.x) -
                             k.x * static_cast<double>(at.x) / 5 - k.y * static_cast<double>(at.y) / 24;
        terms[i] = sensitivities[row / sampling.size() * slices * size + i] * std::polar(1.0, two_pi * turns);
        sum += terms[i] * image[i];
      }
      for (Index i = 0; i < std::ssize(x); ++i) expected[i] += std::conj(terms[i]) * sum / static_cast<double>(size);
    }

    const Aliases aliases = find_aliases(sampling, phases).value_or(Aliases{});
    ASSERT_EQ(aliases.count(), ghosts.empty() ? 6 : 12);
    const auto unfolding =
        std::make_shared<Unfolding>(device(), Folding::of(aliases, {shape.x, shape.y, slices}),
                                    Axes::of(shape).with(axis::slice, slices), on_device.data(), channels);
    EXPECT_LT(relative_error(applied(unfolding->normal(0), x), expected), 1e-5);

    std::vector<Buffer<Complex>> own_maps;
    std::vector<LinearOperator> each;
    const auto plan = make_cartesian_fourier(device(), std::make_shared<Sampling>(sampling), channels, {});
    for (Index slice = 0; slice < slices; ++slice) {
      std::vector<Complex> own(channels * size);
      for (Index i = 0; i < channels * size; ++i) own[i] = maps[(i / size * slices + slice) * size + i % size];
      own_maps.push_back(to_device(device(), own));
      each.push_back(fourier(plan, channels, Weighted::yes) * coils(device(), shape, own_maps.back().data(), channels));
    }
    const LinearOperator model = slice_sum(device(), sampling, phases, channels) * block_diagonal(axis::slice, each);
    EXPECT_LT(relative_error(applied(model.normal(), x), expected), 1e-5);
  }
}

TEST_P(ShortcutsTest, ALatticeFoldsAsItsSumsDoAndIsUnfoldedInOneStep) {
  constexpr Index channels = 9;
  struct Case {
    Shape shape;
    Index step_y, step_z, shift, first;
  };
  for (const Case& each : {Case{{7, 21, 1}, 3, 1, 0, 1}, Case{{5, 28, 1}, 4, 1, 0, 2}, Case{{3, 8, 12}, 2, 2, 1, 0},
                           Case{{4, 15, 8}, 3, 2, 0, 2}}) {
    const Shape& shape = each.shape;
    CartesianSampling lines;
    for (Index z = 0; z < shape.z; z += each.step_z) {
      for (Index y = (each.first + z / each.step_z * each.shift) % each.step_y; y < shape.y; y += each.step_y)
        lines.lines.push_back(static_cast<std::int32_t>(y + shape.y * z));
    }
    lines.acquired.resize(lines.lines.size() * shape.x, 1);
    const Sampling sampling{shape, lines};
    const Aliases aliases = find_aliases(sampling).value_or(Aliases{});
    ASSERT_TRUE(aliases.is_exact);
    ASSERT_EQ(aliases.count(), each.step_y * each.step_z);

    const std::vector<Complex> maps = random_.complexes(channels * voxels(shape));
    const Buffer<Complex> on_device = to_device(device(), maps);
    const auto unfolding =
        std::make_shared<Unfolding>(device(), Folding::of(aliases, shape), Axes::of(shape), on_device.data(), channels);
    const std::vector<Complex> x = random_.complexes(voxels(shape));
    ExactVector folded = normal_by_sums(sampling, maps, x, 1 / static_cast<double>(voxels(shape)));
    EXPECT_LT(relative_error(applied(unfolding->normal(0), x), folded), 1e-5);

    for (Index i = 0; i < voxels(shape); ++i) folded[i] += 0.25 * Exact(x[i].re, x[i].im);
    const LinearOperator factor = unfolding->inverse_factor({nullptr, 0, {0.25F}}, 0);
    EXPECT_LT(relative_error(applied(factor * adjoint(factor), rounded(folded)), exact(x)), 1e-5);
  }
}

TEST_P(ShortcutsTest, AStackOfPlanesMatchesItsSumsInAnyOrderOfPartitions) {
  constexpr Index channels = 3;
  for (const Shape& shape : {Shape{9, 8, 5}, Shape{6, 11, 4}}) {
    std::vector<Frame> frames;
    for (int frame = 0; frame < 2; ++frame) {
      Trajectory points;
      for (const KPoint& k : random_.points(40)) {
        for (Index z = shape.z - 1; z >= 0; --z) {
          const Index partition = z - shape.z / 2;
          points.push_back({k.x, k.y, static_cast<float>(partition) / static_cast<float>(shape.z)});
        }
      }
      frames.push_back(
          {std::make_shared<Sampling>(Sampling{shape, points, {}, std::vector(points.size(), 0.01F)}), channels});
    }
    FourierPlanner planner(device(), {1e-6});
    ASSERT_EQ(planner.plan(frames).front()->coupling().z, Coupling::none);
    const std::vector<Complex> maps = random_.complexes(channels * voxels(shape));
    const Buffer<Complex> on_device = to_device(device(), maps);
    const LinearOperator a = transforms_of(frames, planner) * coils(device(), shape, on_device.data(), channels, 1);

    std::vector<Complex> both;
    ExactVector expected;
    for (const Frame& frame : frames) {
      const std::vector<Complex> x = random_.complexes(voxels(shape));
      both.insert(both.end(), x.begin(), x.end());
      std::ranges::copy(normal_by_sums(*frame.sampling, maps, x, 0.01), std::back_inserter(expected));
    }
    EXPECT_LT(relative_error(applied(adjoint(a) * a, both), expected), 2e-5);
    EXPECT_LT(relative_error(applied(a.normal(), both), expected), 2e-5);
  }
}

TEST_P(ShortcutsTest, RegularLinesNeedNoIterationAndGiveTheImageThatIterationsReach) {
  const Simulation simulation = simulate({.trajectory = TrajectoryKind::epi, .matrix = {40, 36, 1}, .acceleration = 3});
  const Result direct = run(device(), *simulation.scan, {.regularizers = {{"l2"}}});
  EXPECT_EQ(direct.choice("unfolding"), "direct");
  EXPECT_LE(direct.journal.solves.front().residuals.size(), 2);
  Options slowly{.fourier = FourierMethod::nufft, .regularizers = {{"l2"}}, .iterations = 300, .tolerance = 1e-6F};
  EXPECT_LT(relative_error(direct.images, exact(run(device(), *simulation.scan, slowly).images)), 1e-3);

  // A penalty that couples neighbours costs a few more, and what is left is far below the noise.
  const Result usual = run(device(), *simulation.scan);
  EXPECT_LE(usual.journal.solves.front().residuals.size(), 4);
  slowly.regularizers.clear();
  EXPECT_LT(relative_error(usual.images, exact(run(device(), *simulation.scan, slowly).images)),
            0.1 * magnitude_error(usual.images, simulation.truth.values));
}

TEST_P(ShortcutsTest, ManyChannelsAreCompressedByDefaultAtLessLossThanTheNoise) {
  const Simulation simulation = simulate({.matrix = {40, 40, 1}, .coils = 44});
  const Result usual = run(device(), *simulation.scan);
  const Result all = run(device(), *simulation.scan, {.virtual_coils = 44});
  EXPECT_LE(std::get<Index>(usual.journal.choices.at("virtual_coils")), 20);
  EXPECT_EQ(std::get<Index>(all.journal.choices.at("virtual_coils")), 44);
  EXPECT_LT(magnitude_error(usual.images, simulation.truth.values),
            1.05 * magnitude_error(all.images, simulation.truth.values));
}

TEST(Primitives, TheDenseProductMatchesItsSumsAtAwkwardSizes) {
  Random random(3);
  for (int trial = 0; trial < 12; ++trial) {
    const Index rows = random.integer(1, 70);
    const Index terms = random.integer(1, trial % 3 == 0 ? 2 * dense_terms_at_once + 9 : 30);
    const Index columns = random.integer(1, 13);
    const std::vector<Complex> left = random.complexes(rows * terms);
    const std::vector<Complex> right = random.complexes(terms * columns);
    const ExactVector a = exact(left);
    const ExactVector b = exact(right);
    ExactVector expected(rows * columns);
    for (Index i = 0; i < rows * columns; ++i) {
      for (Index t = 0; t < terms; ++t) expected[i] += a[t * rows + i % rows] * b[i / rows * terms + t];
    }
    std::vector<Complex> out(rows * columns, {NAN, NAN});
    multiply_dense({left.data(), rows}, {right.data(), terms}, rows, terms, columns, {out.data(), rows});
    EXPECT_LT(relative_error(out, expected), 1e-6);
  }
}

}  // namespace
}  // namespace mrirecon::test
