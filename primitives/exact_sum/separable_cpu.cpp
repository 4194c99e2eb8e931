#include <algorithm>

#include "primitives/exact_sum/variants.hpp"
#include "primitives/exact_sum/vector_phasor.hpp"

namespace mrirecon::exact {
namespace {

/// A tile of the matrix product, whose factors are made as they are needed, a chunk of samples at a time.
template <int Lanes>
class Tile {
  using Vector = simd::Floats<Lanes>;

 public:
  static constexpr int rows = 48;
  static constexpr int pairs = 64;

  Tile(const Folding& folding, Index first_row, Index first_pair)
      : folding_(folding),
        first_row_(first_row),
        first_pair_(first_pair),
        vectors_(ceil_div(std::min<Index>(pairs, folding.pairs() - first_pair), Lanes)) {
    for (int row = 0; row < rows; ++row) middles_[row / Lanes].set(row % Lanes, folding.middle(first_row + row));
    for (int pair = 0; pair < pairs; ++pair) spans_[pair / Lanes][pair % Lanes] = folding.half_span(first_pair + pair);
  }

  void sum(std::span<const Node> nodes, const Complex* samples, Complex* image) {
    const Index used_rows = std::min<Index>(rows, folding_.rows() - first_row_);
    for (Index first = 0; first < std::ssize(nodes); first += chunk) {
      const Index count = std::min<Index>(chunk, std::ssize(nodes) - first);
      make_factors(nodes.subspan(first, count), samples + first);
      for (Index vector = 0; vector < vectors_; ++vector) {
        for (Index row = 0; row < used_rows; row += step) multiply(count, row, vector);
      }
    }
    for (int row = 0; row < rows; ++row) {
      for (int pair = 0; pair < pairs; ++pair) {
        const auto lane_of = [&](int part) {
          const auto& sum = sums_[row][pair / Lanes][part];
          return Complex{sum.re[pair % Lanes], sum.im[pair % Lanes]};
        };
        folding_.unfold(first_row_ + row, first_pair_ + pair, lane_of(0), lane_of(1),
                        [image](Index voxel, Complex value) { image[voxel] = value; });
      }
    }
  }

 private:
  static constexpr int chunk = 64;
  /// Three rows make twelve accumulators, which with their operands fill sixteen registers.
  static constexpr int step = 3;

  void make_factors(std::span<const Node> nodes, const Complex* samples) {
    Vector turns;
    for (std::size_t m = 0; m < nodes.size(); ++m) {
      for (int i = 0; i < rows / Lanes; ++i) {
        middles_[i].turns_with(nodes[m].place, turns);
        const auto value = vector_phasor<Lanes>(turns) * samples[m];
        simd::store<Lanes>(&left_[m][0][i * Lanes], value.re);
        simd::store<Lanes>(&left_[m][1][i * Lanes], value.im);
      }
      for (Index i = 0; i < vectors_; ++i) {
        to_turns<Lanes>(spans_[i] * nodes[m].place.x, turns);
        right_[i][m] = vector_phasor<Lanes>(turns);
      }
    }
  }

  void multiply(Index count, Index row, Index vector) {
    Vector parts[2 * step][2] = {};
    for (Index m = 0; m < count; ++m) {
#pragma GCC unroll 6
      for (int i = 0; i < 2 * step; ++i) {
        const float value = left_[m][i % 2][row + i / 2];
        parts[i][0] += right_[vector][m].re * value;
        parts[i][1] += right_[vector][m].im * value;
      }
    }
#pragma GCC unroll 6
    for (int i = 0; i < 2 * step; ++i) {
      sums_[row + i / 2][vector][i % 2] += {parts[i / 2 * 2][i % 2], parts[i / 2 * 2 + 1][i % 2]};
    }
  }

  Folding folding_;
  Index first_row_;
  Index first_pair_;
  Index vectors_;
  Places<Lanes> middles_[rows / Lanes];
  Fixed<Lanes> spans_[pairs / Lanes] = {};
  /// [sample][real or imaginary][row], and the cosines and sines.
  float left_[chunk][2][rows];
  simd::Complexes<Lanes> right_[pairs / Lanes][chunk];
  /// [row][vector][by cosine or sine]
  simd::Complexes<Lanes> sums_[rows][pairs / Lanes][2] = {};
};

class SeparableOnCpu final : public ExactSum {
 public:
  SeparableOnCpu(Device& /*device*/, const Spec& spec) : folding_{spec.shape}, samples_(Folding::samples(spec)) {}

  void apply(const Complex* in, Complex* out, Index channels) override {
#pragma omp parallel for collapse(3) schedule(dynamic)
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index row = 0; row < folding_.rows(); row += Tile<4>::rows) {
        for (Index pair = 0; pair < folding_.pairs(); pair += Tile<4>::pairs) {
          simd::dispatch([&]<int Lanes>() {
            Tile<Lanes>(folding_, row, pair)
                .sum(samples_, in + channel * std::ssize(samples_), out + channel * voxels(folding_.shape));
          });
        }
      }
    }
  }

 private:
  Folding folding_;
  std::vector<Node> samples_;
};

}  // namespace
}  // namespace mrirecon::exact

namespace mrirecon {

Variant<ExactSum> separable_sum_on_cpu() {
  return {"separable", construct<ExactSum, exact::SeparableOnCpu>, exact::Folding::supports, exact::Folding::suits};
}

}  // namespace mrirecon
