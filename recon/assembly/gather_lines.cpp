#include <algorithm>
#include <numeric>

#include "primitives/core/parallel.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/assembly/timing.hpp"

namespace mrirecon {
namespace {

/// What a thread needs for the readout in hand.
struct LineScratch {
  /// Samples that go to neighbouring cells.
  struct Run {
    Index sample;
    Index cell;
    Index count;
  };

  FrameReader::Scratch reading;
  std::vector<Run> runs;
};

/// Readouts summed into lines of the oversampled length, in FFT order. Threads may work on different lines at once.
class LineSums {
 public:
  LineSums(Device& host, Index length, Index lines, Index channels)
      : length_(length),
        lines_(lines),
        sums_(host, channels * lines * length),
        counts_(large_vector<float>(lines * length)) {}

  void clear(Index line) {
    for (Index first = line * length_; first < sums_.size(); first += lines_ * length_)
      std::fill_n(sums_.data() + first, length_, Complex{0, 0});
  }

  void add(const Acquisition& readout, Index line, float share, const ScanLayout& layout,
           std::vector<LineScratch::Run>& runs) {
    const AcquisitionHeader& header = readout.header;
    const Index centre = header.echo_sample();
    const bool reversed = header.has_any(Flag::reversed);
    runs.clear();
    for (Index i = header.discard_pre; i < header.samples - header.discard_post; ++i) {
      const Index k = reversed ? layout.habits.reversal_offset + centre - i : i - centre;
      if (k < -(length_ / 2) || k >= length_ - length_ / 2 || is_blank(readout, i)) continue;
      const Index cell = line * length_ + wrap(k, length_);
      counts_[cell] += share;
      if (runs.empty() || runs.back().sample + runs.back().count != i || runs.back().cell + runs.back().count != cell)
        runs.push_back({i, cell, 0});
      ++runs.back().count;
    }
    const float weight = share * layout.sign_of(header);
    for (Index channel = 0; channel < header.channels; ++channel) {
      const Complex* from = readout.samples.data() + channel * header.samples;
      Complex* to = sums_.data() + channel * lines_ * length_;
      for (const LineScratch::Run run : runs) {
        for (Index i = 0; i < run.count; ++i) to[run.cell + i] += from[run.sample + i] * weight;
      }
    }
  }

  /// Turns the sums into means, and returns the factor by which that lowers the noise variance.
  double average() {
    if (std::ranges::none_of(counts_, [](float count) { return count > 1; })) return 1;
    double inverse_counts = 0;
    double acquired = 0;
    for (const float count : counts_) {
      if (count == 0) continue;
      inverse_counts += 1 / count;
      ++acquired;
    }
#pragma omp parallel for
    for (Index first = 0; first < sums_.size(); first += lines_ * length_) {
      Complex* sums = sums_.data() + first;
      for (Index i = 0; i < lines_ * length_; ++i) sums[i] = sums[i] * (1 / std::max(counts_[i], 1.0F));
    }
    return inverse_counts / acquired;
  }

  /// Which samples of lines cropped to `width` voxels were acquired.
  [[nodiscard]] std::vector<std::uint8_t> acquired(Index width) const {
    std::vector<std::uint8_t> flags(lines_ * width);
#pragma omp parallel for
    for (Index line = 0; line < lines_; ++line) {
      const float* counts = counts_.data() + line * length_;
      // A reversed readout misses the outermost sample. Calling it a zero lets the solver skip the axis.
      const bool whole = length_ > 16 && std::count(counts, counts + length_, 0.0F) <= 1;
      for (Index x = 0; x < width; ++x) {
        flags[line * width + x] =
            whole || counts[wrap(signed_frequency(x, width) * length_ / width, length_)] > 0 ? 1 : 0;
      }
    }
    return flags;
  }

  /// The k-space of the central `width` voxels of each line, as `profile_voxel` picks them.
  Buffer<Complex> take_cropped(Device& host, Index width, bool is_mirrored) {
    if (width == length_) return std::move(sums_);
    const Index rows = sums_.size() / length_;
    plan_fft(host, {{length_, true}, {rows, false}})->execute(sums_.data(), Direction::inverse);
    Buffer<Complex> cropped(host, rows * width);
    const float scale = 1 / static_cast<float>(length_);
#pragma omp parallel for
    for (Index row = 0; row < rows; ++row) {
      const Complex* from = sums_.data() + row * length_;
      const auto scaled = [scale](Complex value) { return value * scale; };
      const Index below = is_mirrored ? (width - 1) / 2 : width / 2;
      Complex* rest = std::transform(from, from + width - below, cropped.data() + row * width, scaled);
      std::transform(from + length_ - below, from + length_, rest, scaled);
    }
    plan_fft(host, {{width, true}, {rows, false}})->execute(cropped.data(), Direction::forward);
    return cropped;
  }

 private:
  /// Noise is never exactly zero in every channel: such a sample is padding.
  static bool is_blank(const Acquisition& readout, Index sample) {
    for (Index i = sample; i < std::ssize(readout.samples); i += readout.header.samples) {
      if (readout.samples[i].re != 0 || readout.samples[i].im != 0) return false;
    }
    return true;
  }

  Index length_;
  Index lines_;
  Buffer<Complex> sums_;
  std::vector<float> counts_;
};

}  // namespace

Frame gather_lines(Device& host, FrameReader& reader, bool timed) {
  ScanSource& source = reader.source;
  const ScanLayout& layout = reader.layout;
  const Shape& shape = layout.solved;
  const PlacedLines placed(source, layout, reader.readouts);
  const Index length = placed.placement.readout_size;
  const auto share_of = [&](Index i) {
    return reader.shares.empty()
               ? 1
               : reader.shares[std::ranges::lower_bound(reader.readouts, i) - reader.readouts.begin()];
  };
  LineSums sums(host, length, std::ssize(placed.lines), layout.roles.channels);
  std::vector<Readouts> by_line(placed.lines.size());
  for (const Index i : placed.readouts) by_line[placed.slot_of(source.index[i].counters)].push_back(i);
  in_parallel<LineScratch>(std::ssize(by_line), [&](LineScratch& scratch, Index line) {
    sums.clear(line);
    for (const Index i : by_line[line])
      sums.add(reader.fetch(i, scratch.reading), line, share_of(i), layout, scratch.runs);
  });
  double noise_gain = sums.average() * static_cast<double>(shape.x) / static_cast<double>(length);
  if (!reader.shares.empty()) {
    // Interpolating in time lowers the noise of each line by a factor of its own, and their mean stands for them.
    noise_gain *= std::inner_product(reader.shares.begin(), reader.shares.end(), reader.shares.begin(), 0.0) /
                  std::accumulate(reader.shares.begin(), reader.shares.end(), 0.0);
  }
  return {std::make_shared<Sampling>(Sampling{shape,
                                              CartesianSampling{placed.lines, sums.acquired(shape.x)},
                                              timed ? line_times(source, layout, placed, false) : std::vector<float>(),
                                              {},
                                              {},
                                              false,
                                              placed.contrasts()}),
          layout.roles.channels, sums.take_cropped(host, shape.x, layout.conjugate), noise_gain,
          reader.shares.empty() ? placed.line_noise(source) : std::vector<float>()};
}

}  // namespace mrirecon
