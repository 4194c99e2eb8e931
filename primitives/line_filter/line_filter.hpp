#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"

namespace mrirecon {

/// Fills some lines of an array [channel][line][x] from others, by a convolution along x that mixes all channels:
///
///     a[o][target][x] = sum over s, c, t of  weights[o][s][c][t] * a[c][sources[s]][x + t - taps / 2]
///
/// x is periodic. No line is both a target and a source.
class LineFilter : public Plan {
 public:
  /// Targets that share their weights.
  struct Group {
    std::vector<std::int32_t> targets;
    /// [target][s]
    std::vector<std::int32_t> sources;
    std::vector<Complex> weights;

    [[nodiscard]] Index sources_each() const { return std::ssize(sources) / std::ssize(targets); }
  };
  /// The groups are read only while planning, and none is empty. `taps` is at most `width`.
  struct Spec {
    Index width;
    Index lines;
    Index channels;
    Index taps;
    std::span<const Group> groups;
  };
  static constexpr const char* primitive_name = "line_filter";

  virtual void apply(Complex* array) = 0;

 protected:
  /// A group's weights as [block of outputs][s][c][t][output in the block], with zeros past the last output.
  static std::vector<Complex> in_blocks(const Group& group, Index channels, Index block) {
    const Index terms = std::ssize(group.weights) / channels;
    std::vector<Complex> packed(ceil_div(channels, block) * terms * block);
    for (Index o = 0; o < channels; ++o) {
      for (Index term = 0; term < terms; ++term)
        packed[(o / block * terms + term) * block + o % block] = group.weights[o * terms + term];
    }
    return packed;
  }
};

std::unique_ptr<LineFilter> plan_line_filter(Device& device, const LineFilter::Spec& spec);

}  // namespace mrirecon
