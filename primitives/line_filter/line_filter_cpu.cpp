#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "primitives/core/simd.hpp"
#include "primitives/line_filter/line_filter.hpp"

namespace mrirecon {
namespace {

/// A thread copies the sources of one target into rows of real and of imaginary parts, with the wrap written out. Lanes
/// then run along x, and each value loaded serves a block of outputs.
class BlockedOnCpu final : public LineFilter {
 public:
  BlockedOnCpu(Device& /*device*/, const Spec& spec)
      : spec_(spec),
        groups_(spec.groups.begin(), spec.groups.end()),
        pitch_(ceil_div(spec.width, 16) * 16 + spec.taps) {
    for (Group& group : groups_) group.weights = in_blocks(group, spec.channels, block);
  }

  void apply(Complex* array) override {
    FirstFailure failure;
#pragma omp parallel
    {
      std::vector<float> rows;
      for (const Group& group : groups_) {
        const Index floats = group.sources_each() * spec_.channels * 2 * pitch_;
        failure.guard(0, [&] { rows.resize(floats); });
#pragma omp for schedule(dynamic) nowait
        for (Index target = 0; target < std::ssize(group.targets); ++target) {
          if (std::ssize(rows) != floats) continue;
          simd::dispatch([&]<int Lanes>() {
            split_sources(group, target, array, rows.data());
            for (Index x = 0; x < spec_.width; x += Lanes) {
              for (Index o = 0; o < spec_.channels; o += block) sum<Lanes>(group, target, rows.data(), x, o, array);
            }
          });
        }
      }
    }
    failure.rethrow();
  }

 private:
  static constexpr Index block = 4;

  void split_sources(const Group& group, Index target, const Complex* array, float* row) const {
    const Index width = spec_.width;
    const Index margin = spec_.taps / 2;
    for (Index s = 0; s < group.sources_each(); ++s) {
      for (Index c = 0; c < spec_.channels; ++c, row += 2 * pitch_) {
        const Complex* line = array + (c * spec_.lines + group.sources[target * group.sources_each() + s]) * width;
        for (Index x = 0; x < width; ++x) {
          row[margin + x] = line[x].re;
          row[pitch_ + margin + x] = line[x].im;
        }
        for (float* part : {row, row + pitch_}) {
          std::copy_n(part + width, margin, part);
          std::copy_n(part + margin, spec_.taps - 1 - margin, part + margin + width);
        }
      }
    }
  }

  template <int Lanes>
  void sum(const Group& group, Index target, const float* rows, Index x, Index first, Complex* array) const {
    const Index count = group.sources_each() * spec_.channels;
    const Complex* weights = group.weights.data() + first * count * spec_.taps;
    simd::Complexes<Lanes> sums[block] = {};
    for (const float* row = rows + x; row < rows + count * 2 * pitch_; row += 2 * pitch_) {
      for (Index t = 0; t < spec_.taps; ++t, weights += block) {
        simd::Complexes<Lanes> value;
        simd::load<Lanes>(value.re, row + t);
        simd::load<Lanes>(value.im, row + pitch_ + t);
#pragma GCC unroll 4
        for (Index o = 0; o < block; ++o) {
          sums[o].re = sums[o].re + value.re * weights[o].re - value.im * weights[o].im;
          sums[o].im = sums[o].im + value.re * weights[o].im + value.im * weights[o].re;
        }
      }
    }
    Complex joined[block][Lanes];
#pragma GCC unroll 4
    for (Index o = 0; o < block; ++o) simd::store_joined<Lanes>(joined[o], sums[o]);
    for (Index o = 0; o < std::min(block, spec_.channels - first); ++o) {
      std::copy_n(joined[o], std::min<Index>(Lanes, spec_.width - x),
                  array + ((first + o) * spec_.lines + group.targets[target]) * spec_.width + x);
    }
  }

  Spec spec_;
  std::vector<Group> groups_;
  Index pitch_;
};

}  // namespace

std::unique_ptr<LineFilter> plan_line_filter(Device& device, const LineFilter::Spec& spec) {
  return select<LineFilter>(device, spec, {{"blocked", construct<LineFilter, BlockedOnCpu>}});
}

}  // namespace mrirecon
