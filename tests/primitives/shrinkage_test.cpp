#include "primitives/shrinkage/shrinkage.hpp"

#include "primitives/vector/moments.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

Index index_of(const Shape& shape, const Shape& at) { return flat_index(shape, at.x, at.y, at.z); }

/// The frame is applied filter by filter, and the image is made again from all bands, the coarse one included.
ExactVector shrink_in_frame(const Shape& shape, double threshold, const Exact* in) {
  const double root = std::sqrt(2.0);
  const double filters[3][3] = {{0.25, 0.5, 0.25}, {root / 4, 0, -root / 4}, {-0.25, 0.5, -0.25}};
  // A plane has two axes, even if one of them has the length 1.
  Shape taps{3, 3, 3};
  for (int axis = 2; axis >= 0 && voxels(taps) == 27; --axis) taps[axis] = shape[axis] > 1 ? 3 : 1;
  ExactVector out(voxels(shape));
  for (Index band = 0; band < voxels(taps); ++band) {
    for (Index n = 0; n < voxels(shape); ++n) {
      std::vector<std::pair<Index, double>> atom;
      Exact detail;
      double square = 0;
      for (Index tap = 0; tap < voxels(taps); ++tap) {
        Shape at = position_in(shape, n);
        double weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
          if (taps[axis] == 1) continue;
          weight *= filters[position_in(taps, band)[axis]][position_in(taps, tap)[axis]];
          at[axis] = (at[axis] + position_in(taps, tap)[axis] - 1 + shape[axis]) % shape[axis];
        }
        atom.emplace_back(index_of(shape, at), weight);
        detail += weight * in[index_of(shape, at)];
        square += weight * weight;
      }
      if (band > 0) detail *= std::max(0.0, 1 - threshold * std::sqrt(square) / (std::abs(detail) + 1e-300));
      for (const auto& [voxel, weight] : atom) out[voxel] += weight * detail;
    }
  }
  return out;
}

Exact inner(const ExactVector& a, const ExactVector& b) {
  Exact sum;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
  return sum;
}

/// Rotates the columns until they are orthogonal, when they are the left singular vectors times the singular values.
void shrink_singular_values(std::vector<ExactVector>& columns, double threshold, double easing) {
  std::vector<ExactVector> left = columns;
  for (int sweep = 0; sweep < 10; ++sweep) {
    for (std::size_t p = 0; p < left.size(); ++p) {
      for (std::size_t q = 0; q < p; ++q) {
        const Exact overlap = inner(left[p], left[q]);
        const double gap = (inner(left[p], left[p]) - inner(left[q], left[q])).real();
        const double angle = std::atan(2 * std::abs(overlap) / (gap + 1e-300)) / 2;
        const Exact sine = std::sin(angle) * std::polar(1.0, std::arg(overlap));
        for (std::size_t i = 0; i < left[p].size(); ++i) {
          std::tie(left[p][i], left[q][i]) = std::pair(std::cos(angle) * left[p][i] + std::conj(sine) * left[q][i],
                                                       std::cos(angle) * left[q][i] - sine * left[p][i]);
        }
      }
    }
  }
  for (ExactVector& column : columns) {
    ExactVector shrunk(column.size());
    for (const ExactVector& vector : left) {
      const double value = std::sqrt(inner(vector, vector).real());
      if (value <= threshold) continue;
      const Exact weight =
          inner(vector, column) / (value * value) * (1 - threshold / (1 + easing * (value / threshold - 1)) / value);
      for (std::size_t i = 0; i < column.size(); ++i) shrunk[i] += weight * vector[i];
    }
    column = shrunk;
  }
}

ExactVector shrink_blocks(const LowRankShrinkage::Spec& spec, double threshold, const ExactVector& in) {
  const Index size = voxels(spec.shape);
  const Index runs = ceil_div(spec.frames, LowRankShrinkage::most_frames);
  // For each tiling, run and block, and in it for each frame, the elements.
  std::map<std::array<Index, 5>, std::map<Index, std::vector<Index>>> blocks;
  for (Index i = 0; i < 2 * std::ssize(in); ++i) {
    const Index frame = i / 2 / size;
    std::array<Index, 5> key{0, 0, 0, i % 2, 0};
    while (frame >= spec.frames * (key[4] + 1) / runs) ++key[4];
    for (int axis = 0; axis < 3; ++axis)
      key[axis] = (position_in(spec.shape, i / 2 % size)[axis] + i % 2 * (spec.block[axis] / 2)) / spec.block[axis];
    blocks[key][frame].push_back(i / 2);
  }
  ExactVector out(in.size());
  for (const auto& block : blocks) {
    std::vector<ExactVector> columns;
    for (const auto& frame : block.second) {
      columns.emplace_back();
      for (const Index i : frame.second) columns.back().push_back(in[i]);
    }
    shrink_singular_values(columns, threshold, spec.easing);
    auto column = columns.begin();
    for (const auto& frame : block.second) {
      for (std::size_t row = 0; row < column->size(); ++row) out[frame.second[row]] += (*column)[row] / 2.0;
      ++column;
    }
  }
  return out;
}

/// By another method: the primal-dual one of Chambolle and Pock.
ExactVector least_variation(const Shape& shape, int first_axis, double threshold, const Exact* in) {
  const Index size = voxels(shape);
  ExactVector x(in, in + size);
  ExactVector ahead = x;
  std::vector<std::array<Exact, 3>> dual(size);
  for (int iteration = 0; iteration < 600; ++iteration) {
    ExactVector pull(size);
    for (Index n = 0; n < size; ++n) {
      std::array<Index, 3> next{n, n, n};
      double square = 0;
      for (int axis = first_axis; axis < 3; ++axis) {
        Shape at = position_in(shape, n);
        if (++at[axis] < shape[axis]) next[axis] = index_of(shape, at);
        square += std::norm(dual[n][axis] += 0.8 * (ahead[next[axis]] - ahead[n]));
      }
      for (int axis = first_axis; axis < 3; ++axis) {
        dual[n][axis] /= std::max(1.0, std::sqrt(square) / threshold);
        pull[n] += dual[n][axis];
        pull[next[axis]] -= dual[n][axis];
      }
    }
    for (Index n = 0; n < size; ++n) {
      const Exact moved = (x[n] + 0.1 * (pull[n] + in[n])) / 1.1;
      ahead[n] = 2.0 * moved - std::exchange(x[n], moved);
    }
  }
  return x;
}

class ShrinkageTest : public OnDevice {
 protected:
  std::vector<Complex> apply(Shrinkage& shrinkage, const std::vector<Complex>& in, const std::vector<float>& thresholds,
                             float factor = 1) {
    const auto held = to_device(device(), thresholds);
    auto out = poisoned(std::ssize(in));
    shrinkage.apply(to_device(device(), in).data(), {held.data(), factor}, out.data());
    return out.to_host();
  }

  Random random_{21};
};
ON_EVERY_DEVICE(Primitives, ShrinkageTest);

TEST_P(ShrinkageTest, WaveletsMatchTheFilterBank) {
  const std::vector<WaveletShrinkage::Spec> specs{{{37, 1, 1}, 2}, {{67, 43, 1}, 2}, {{1, 12, 3}, 2}, {{5, 1, 7}, 1},
                                                  {{33, 7, 4}, 2}, {{2, 5, 35}, 1},  {{16, 2, 2}, 1}, {{1, 1, 1}, 2}};
  for (const WaveletShrinkage::Spec& spec : specs) {
    const Index size = voxels(spec.shape);
    const auto in = random_.complexes(spec.batch * size);
    const auto thresholds = random_.reals(spec.batch, 0.1F, 0.5F);
    ExactVector expected;
    for (Index item = 0; item < spec.batch; ++item) {
      std::ranges::copy(shrink_in_frame(spec.shape, 2 * thresholds[item], exact(in).data() + item * size),
                        std::back_inserter(expected));
    }
    for_every_variant(WaveletShrinkage::primitive_name, [&] {
      EXPECT_LT(relative_error(apply(*plan_wavelet_shrinkage(device(), spec), in, thresholds, 2), expected), 2e-6)
          << spec.shape.x;
    });
  }
}

TEST_P(ShrinkageTest, LowRankMatchesTheSingularValueDecomposition) {
  std::vector<LowRankShrinkage::Spec> specs{
      {{21, 13, 1}, 2, {8, 8, 1}}, {{7, 9, 1}, 16, {6, 5, 1}}, {{5, 6, 7}, 5, {4, 4, 4}}, {{5, 3, 1}, 19, {3, 3, 1}}};
  for (Index frames = 1; frames <= 9; ++frames)
    specs.push_back({{9, 6, 1 + frames % 2 * 4}, frames, {4, 4, 1 + frames % 2 * 2}, 4});
  for (const LowRankShrinkage::Spec& spec : specs) {
    auto in = random_.complexes(spec.frames * voxels(spec.shape));
    for (Index i = voxels(spec.shape); i < std::ssize(in); ++i) in[i] += in[i % voxels(spec.shape)];
    const ExactVector convex = shrink_blocks({spec.shape, spec.frames, spec.block}, 2.5, exact(in));
    const ExactVector eased = shrink_blocks(spec, 2.5, exact(in));
    for_every_variant(LowRankShrinkage::primitive_name, [&] {
      const auto shrinkage = plan_low_rank_shrinkage(device(), spec);
      EXPECT_LT(relative_error(apply(*shrinkage, in, {1.25F}, 2), convex), 1e-5) << spec.frames;
      EXPECT_EQ(shrinkage->ease(), spec.easing > 0);
      EXPECT_FALSE(shrinkage->ease());
      EXPECT_LT(relative_error(apply(*shrinkage, in, {1.25F}, 2), eased), 1e-5) << spec.frames;
    });
  }
}

TEST_P(ShrinkageTest, VariationReachesItsMinimumOverRepeatedCalls) {
  const std::vector<VariationShrinkage::Spec> specs{
      {{23, 1, 1}, 2, 100}, {{7, 5, 1}, 2, 100}, {{3, 4, 5}, 2, 100}, {{17, 6, 1}, 1, 100, 1}};
  for (const VariationShrinkage::Spec& spec : specs) {
    const Index size = voxels(spec.shape);
    const auto in = random_.complexes(spec.batch * size);
    const auto thresholds = random_.reals(spec.batch, 0.1F, 0.3F);
    ExactVector expected;
    for (Index item = 0; item < spec.batch; ++item) {
      std::ranges::copy(least_variation(spec.shape, spec.first_axis, thresholds[item], exact(in).data() + item * size),
                        std::back_inserter(expected));
    }
    const auto shrinkage = plan_variation_shrinkage(device(), spec);
    for (int call = 0; call < 5; ++call) apply(*shrinkage, in, thresholds);
    EXPECT_LT(relative_error(apply(*shrinkage, in, thresholds), expected), 1e-5) << spec.shape.x;
  }
}

TEST_P(ShrinkageTest, NoThresholdChangesNothingAndZeroStaysZero) {
  const Shape shape{11, 6, 3};
  const std::array<std::unique_ptr<Shrinkage>, 3> all{plan_wavelet_shrinkage(device(), {shape, 3}),
                                                      plan_low_rank_shrinkage(device(), {shape, 3, {4, 4, 2}}),
                                                      plan_variation_shrinkage(device(), {shape, 3, 4})};
  const auto in = random_.complexes(3 * voxels(shape));
  for (const auto& shrinkage : all) {
    for (const float threshold : {0.0F, 1.0F}) {
      const auto out = apply(*shrinkage, std::vector<Complex>(in.size()), {threshold, threshold, threshold});
      EXPECT_EQ(inner_product(out, out), Exact{});
    }
    EXPECT_LT(relative_error(apply(*shrinkage, in, {0, 0, 0}), exact(in)), 5e-6);
  }
}

TEST_P(ShrinkageTest, MomentsMatchTheirSums) {
  for (const Index size : {1, 77, 20011}) {
    const auto values = random_.complexes(4 * size);
    const auto held = to_device(device(), values);
    MomentLog log(device(), size, 2, 2);
    log.add(held.data());
    log.add(held.data() + 2 * size);
    const std::vector<vector::Moments> found = log.take();
    std::array<vector::Moments, 4> expected{};
    for (Index i = 0; i < 4 * size; ++i) {
      const double square = std::norm(Exact(values[i].re, values[i].im));
      expected[i / size].second += square;
      expected[i / size].fourth += square * square;
    }
    ASSERT_EQ(found.size(), 4);
    for (int item = 0; item < 4; ++item) {
      EXPECT_NEAR(found[item].second / expected[item].second, 1, 1e-6);
      EXPECT_NEAR(found[item].fourth / expected[item].fourth, 1, 1e-6);
    }
  }
}

}  // namespace
}  // namespace mrirecon::test
