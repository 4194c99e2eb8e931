#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "primitives/core/buffer.hpp"
#include "primitives/core/complex.hpp"
#include "recon/scan/lines.hpp"

namespace mrirecon {

/// Whole lines along x, on a grid in FFT order: k lies at index k modulo the extent.
struct CartesianSampling {
  /// y + extent_y * z of each line.
  std::vector<std::int32_t> lines;
  /// [line][x]: 0 where a line lacks a sample.
  std::vector<std::uint8_t> acquired;

  bool operator==(const CartesianSampling&) const = default;
};

using Trajectory = std::vector<KPoint>;

/// What is known of a sampling before its readouts are read. It serves for footprints alone.
struct SamplingOutline {
  Index size = 0;
  bool is_cartesian = false;
  bool is_timed = false;
  /// The rest is for Cartesian lines: whether they may lack samples, whether one side of k-space is shorter, and the
  /// samples that there would be if none were skipped.
  bool has_partial_readouts = false;
  bool is_partial = false;
  Index filled_size = 0;
  /// The count and the exactness of its `Aliases`, if it has any.
  Index aliases = 0;
  bool folds_exactly = false;
  /// Tells apart the outlines of samplings that will differ.
  Index number = 0;
  bool is_pooled = false;

  bool operator==(const SamplingOutline&) const = default;
};

struct Sampling {
  Shape shape;
  std::variant<CartesianSampling, Trajectory, SamplingOutline> pattern;
  /// Of each sample, from the moment that its shot passes the centre of k-space. Empty without a field map.
  std::vector<float> times_s = {};
  /// For a trajectory, in place of its density weights.
  std::vector<float> weights = {};
  /// For EPI of simultaneous slices, whose ghosts may differ: which lines ran backwards.
  std::vector<bool> is_backward = {};
  /// For those too: whether ky fell from each line to the next.
  bool descends = false;
  /// Where contrasts are pooled: that of each sample. A Cartesian line is then listed once for each that has it.
  std::vector<std::uint16_t> contrasts = {};

  [[nodiscard]] const CartesianSampling* cartesian() const { return std::get_if<CartesianSampling>(&pattern); }
  [[nodiscard]] const Trajectory& trajectory() const { return std::get<Trajectory>(pattern); }
  [[nodiscard]] const SamplingOutline* outline() const { return std::get_if<SamplingOutline>(&pattern); }
  [[nodiscard]] bool is_cartesian() const {
    return outline() != nullptr ? outline()->is_cartesian : cartesian() != nullptr;
  }
  [[nodiscard]] bool is_pooled() const { return outline() != nullptr ? outline()->is_pooled : !contrasts.empty(); }
  [[nodiscard]] Index size() const {
    if (outline() != nullptr) return outline()->size;
    return cartesian() != nullptr ? std::ssize(cartesian()->acquired) : std::ssize(trajectory());
  }
  [[nodiscard]] bool is_acquired(Index sample) const {
    return cartesian() == nullptr || cartesian()->acquired[sample] != 0;
  }
  [[nodiscard]] bool runs_backward(Index line) const { return !is_backward.empty() && is_backward[line]; }
  /// In cycles per field of view.
  [[nodiscard]] Triple<double> cycles(Index sample) const;

  /// For Cartesian sampling.
  [[nodiscard]] LineSet line_set() const;
  [[nodiscard]] Index ky(Index line) const;

  bool operator==(const Sampling&) const = default;
};

/// The data of one image, on the host, obeying the signal model.
struct Frame {
  std::shared_ptr<const Sampling> sampling;
  Index channels = 0;
  /// [channel][sample]
  Buffer<Complex> samples;
  /// The variance of a sample's noise over that of a stored sample. Averaging and cropping lower it.
  double noise_gain = 1;
  /// Where lines are averaged unevenly: each one's variance over the mean.
  std::vector<float> line_noise = {};
  /// Whether its first readout ran backwards.
  bool reversed = false;
  /// Further averages of the image, sampled alike, whose phases differ so that they cannot be added in k-space.
  std::vector<Frame> averages = {};
  /// The same data shot by shot, where the shots cannot be joined in k-space. They are divided by the square root of
  /// `repeats`, so that together they weigh as much as the frame.
  std::vector<Frame> shots = {};
  /// For each of those, or for none: the centre of k-space again, untimed, with that shot's phase or its opposite.
  std::vector<Frame> navigators = {};

  /// What is known of all channels, where this frame holds only one process's share of them.
  struct Whole {
    Index channels;
    /// Of each sample, summed over the channels.
    std::vector<float> powers;
    double estimated_noise_variance;
  };
  std::optional<Whole> whole = {};

  [[nodiscard]] Index all_channels() const { return whole ? whole->channels : channels; }
  /// What a signal model is fitted to.
  [[nodiscard]] std::span<const Frame> parts() const { return shots.empty() ? std::span(this, 1) : std::span(shots); }
  /// How often the shots take a line, on average.
  [[nodiscard]] double repeats() const {
    Index in_parts = 0;
    for (const Frame& part : parts()) in_parts += part.size();
    return static_cast<double>(in_parts) / static_cast<double>(size());
  }

  [[nodiscard]] Index size() const { return sampling->size(); }
  [[nodiscard]] float relative_noise(Index sample) const {
    return line_noise.empty() ? 1 : line_noise[sample / sampling->shape.x];
  }
};

/// The frequency at an index in FFT order.
inline Index signed_frequency(Index index, Index extent) {
  return index < extent - extent / 2 ? index : index - extent;
}

/// The voxel at an index of a profile in FFT order. Samples that are still to be conjugated give a mirrored profile, in
/// which the outermost voxel of an even width lies on the other side.
inline Index profile_voxel(Index index, Index width, bool is_mirrored) {
  return is_mirrored && 2 * index == width ? index : signed_frequency(index, width);
}

inline Index Sampling::ky(Index line) const { return signed_frequency(cartesian()->lines[line] % shape.y, shape.y); }

inline LineSet Sampling::line_set() const {
  LineSet set(shape);
  for (const Index line : cartesian()->lines)
    set.add(signed_frequency(line % shape.y, shape.y), signed_frequency(line / shape.y, shape.z));
  return set;
}

inline Triple<double> Sampling::cycles(Index sample) const {
  Triple<double> k{};
  if (const CartesianSampling* grid = cartesian()) {
    const Index line = grid->lines[sample / shape.x];
    const Shape index{sample % shape.x, line % shape.y, line / shape.y};
    for (int axis = 0; axis < 3; ++axis) k[axis] = static_cast<double>(signed_frequency(index[axis], shape[axis]));
  } else {
    for (int axis = 0; axis < 3; ++axis) k[axis] = trajectory()[sample][axis] * static_cast<double>(shape[axis]);
  }
  return k;
}

}  // namespace mrirecon
