#include "recon/calibration/slice_grappa.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/base/matrix.hpp"
#include "recon/scan/lattice.hpp"

namespace mrirecon {
namespace {

struct KernelSize {
  Index lines;
  Index taps;
};

constexpr KernelSize kernel_sizes[] = {{7, 7}, {5, 7}, {5, 5}, {5, 3}, {3, 3}};
constexpr Index most_weights = 800;
/// The kernels are fitted to at most this many samples along the readout.
constexpr Index widest_block = 40;

KernelSize choose_size(const Calibration& known, Index step, Index channels) {
  for (const KernelSize size : kernel_sizes) {
    const Index weights = size.lines * size.taps * channels;
    const bool is_last = size.lines * size.taps == 9;
    const auto suffices = [&](const auto& slice) {
      const Shape& block = slice->block.value().shape;
      const Index rows = block.y - (size.lines - 1) * step;
      const Index equations = rows * (std::min(block.x, widest_block) - size.taps + 1) * std::ssize(known.slices);
      return rows > 0 && block.x >= size.taps && (is_last || (weights <= most_weights && equations >= 3 * weights));
    };
    if (std::ranges::all_of(known.slices, suffices)) return size;
  }
  throw Error(
      "the single-band references have too few lines for slice-GRAPPA at this acceleration; use --pipeline sense");
}

/// [channel][line][kx] as columns, with the image multiplied by a phase that rises by `slope` turns over its width.
Matrix tilted(const Volumes& block, double slope) {
  const Index width = block.shape.x;
  const auto lines = as_matrix(block.values.data(), width, block.count * block.shape.y);
  if (slope == 0) return lines;
  Eigen::VectorXcd by_distance = Eigen::VectorXcd::Zero(width);
  for (Index i = 0; i < width * width; ++i) {
    const double x = static_cast<double>(signed_frequency(i % width, width)) / static_cast<double>(width);
    const Index apart = i / width;
    by_distance[apart] += std::polar(1 / static_cast<double>(width), two_pi * x * (slope - static_cast<double>(apart)));
  }
  Matrix shift(width, width);
  for (Index i = 0; i < shift.size(); ++i) shift(i) = by_distance[wrap(i % width - i / width, width)];
  return product(shift, lines);
}

/// The normal equations for target lines whose sources have the same phases.
struct SplitEquations {
  Eigen::MatrixXcd gram;
  /// [weight][slice][output]
  Eigen::MatrixXcd right;
};

/// `phases` is [slice][source].
SplitEquations equations_for(const Calibration& known, std::span<const LinePhase> phases, KernelSize size, Index step,
                             Index matrix_x) {
  const Index channels = known.slices.front()->block.value().count;
  const Index weights = size.lines * channels * size.taps;
  SplitEquations sums{Eigen::MatrixXcd::Zero(weights, weights), {weights, std::ssize(known.slices) * channels}};
  for (Index slice = 0; slice < std::ssize(known.slices); ++slice) {
    const Volumes& block = known.slices[slice]->block.value();
    const Index width = std::min(block.shape.x, widest_block) - size.taps + 1;
    const Index first_x = (block.shape.x - width - size.taps + 1) / 2;
    const Index places = width * (block.shape.y - (size.lines - 1) * step);
    Matrix patches(places, weights + channels);
    const auto copy = [&](const Matrix& lines, Index channel, Index source, Index tap, Index column) {
      patches.col(column) =
          lines.block(first_x + tap, channel * block.shape.y + source * step, width, places / width).reshaped();
    };
    for (Index source = 0; source < size.lines; ++source) {
      const LinePhase phase = phases[slice * size.lines + source];
      const Matrix lines = tilted(block, phase.slope * static_cast<double>(matrix_x)) *
                           std::polar(1.0F, static_cast<float>(two_pi * phase.offset));
      for (Index i = 0; i < channels * size.taps; ++i)
        copy(lines, i / size.taps, source, i % size.taps, source * channels * size.taps + i);
    }
    const Matrix plain = tilted(block, 0);
    for (Index channel = 0; channel < channels; ++channel)
      copy(plain, channel, size.lines / 2, size.taps / 2, weights + channel);
    const Eigen::MatrixXcd gram =
        product(patches.leftCols(weights), patches, Adjoint::left).cast<std::complex<double>>();
    sums.gram += gram.leftCols(weights);
    sums.right.middleCols(slice * channels, channels) = gram.rightCols(channels);
  }
  return sums;
}

/// The kernels of one sampling. Target lines whose sources differ only by a phase of each slice, and one of each
/// source, share their fit.
class SplitKernels {
 public:
  SplitKernels(const Calibration& known, const Frame& sum, Index step, double lambda)
      : known_(known),
        sampling_(*sum.sampling),
        channels_(sum.channels),
        step_(step),
        lambda_(lambda),
        size_(choose_size(known, step, sum.channels)) {
    for (Index line = 0; line < sum.size() / sampling_.shape.x; ++line) slots_[sampling_.ky(line)] = line;
  }

  [[nodiscard]] KernelSize size() const { return size_; }

  /// The groups of each slice's filter, whose targets follow the lines of the sum.
  std::vector<std::vector<LineFilter::Group>> groups() {
    const Index slices = known_.phases.slices();
    std::vector<std::vector<LineFilter::Group>> by_slice(slices);
    std::map<std::vector<Index>, std::size_t> numbers;
    for (const auto& target : slots_) {
      const std::vector<LinePhase> phases = phases_around(target.first);
      std::vector<Index> present;
      for (Index source = 0; source < size_.lines; ++source) {
        if (slots_.contains(source_ky(target.first, source))) present.push_back(source);
      }
      std::vector<Index> key = rounded(phases);
      key.insert(key.end(), present.begin(), present.end());
      const auto [number, is_new] = numbers.emplace(key, by_slice.front().size());
      for (Index slice = 0; slice < slices; ++slice) {
        if (is_new) by_slice[slice].push_back({.weights = weights_of(slice, phases, present)});
        LineFilter::Group& group = by_slice[slice][number->second];
        group.targets.push_back(static_cast<std::int32_t>(std::ssize(slots_) + target.second));
        for (const Index source : present)
          group.sources.push_back(static_cast<std::int32_t>(slots_.at(source_ky(target.first, source))));
      }
    }
    return by_slice;
  }

 private:
  [[nodiscard]] Index source_ky(Index target, Index source) const {
    return target + (source - size_.lines / 2) * step_;
  }

  /// [slice][source]. A source past the edge is taken to run as if the train went on.
  [[nodiscard]] std::vector<LinePhase> phases_around(Index ky) const {
    std::vector<LinePhase> phases;
    for (Index i = 0; i < known_.phases.slices() * size_.lines; ++i) {
      const Index from = source_ky(ky, i % size_.lines);
      const bool is_backward = slots_.contains(from)
                                   ? sampling_.runs_backward(slots_.at(from))
                                   : sampling_.runs_backward(slots_.at(ky)) != ((from - ky) / step_ % 2 != 0);
      phases.push_back(known_.phases.of(i / size_.lines, from, is_backward));
    }
    return phases;
  }

  static std::vector<Index> rounded(std::span<const LinePhase> phases) {
    constexpr Index steps = 3600;
    std::vector<Index> key;
    for (const LinePhase& phase : phases)
      key.insert(key.end(),
                 {(std::llround(phase.offset * steps) % steps + steps) % steps, std::llround(phase.slope * 1e7)});
    return key;
  }

  /// As `LineFilter::Group::weights`.
  std::vector<Complex> weights_of(Index slice, std::span<const LinePhase> phases, const std::vector<Index>& present) {
    const auto turns = [&](Index of_slice, Index source) { return phases[of_slice * size_.lines + source].offset; };
    const Index middle = size_.lines / 2;
    std::vector<LinePhase> reduced(phases.begin(), phases.end());
    for (Index i = 0; i < std::ssize(reduced); ++i)
      reduced[i].offset -= turns(i / size_.lines, middle) + turns(0, i % size_.lines) - turns(0, middle);
    const Eigen::MatrixXcd& solution = solution_for(reduced, present);

    const Index each = channels_ * size_.taps;
    std::vector<Complex> weights(solution.rows() * channels_);
    auto by_output = as_matrix(weights.data(), solution.rows(), channels_);
    for (Index s = 0; s < std::ssize(present); ++s) {
      const double undone = turns(0, middle) - turns(0, present[s]) - turns(slice, middle);
      by_output.middleRows(s * each, each) =
          (solution.block(s * each, slice * channels_, each, channels_) * std::polar(1.0, two_pi * undone))
              .cast<std::complex<float>>();
    }
    return weights;
  }

  const Eigen::MatrixXcd& solution_for(std::span<const LinePhase> phases, const std::vector<Index>& present) {
    const std::vector<Index> key = rounded(phases);
    Eigen::MatrixXcd& solution = solutions_[{key, present}];
    if (solution.size() > 0) return solution;
    if (!equations_.contains(key)) equations_[key] = equations_for(known_, phases, size_, step_, sampling_.shape.x);
    const SplitEquations& equations = equations_.at(key);
    std::vector<Index> used;
    for (const Index source : present) {
      for (Index i = 0; i < channels_ * size_.taps; ++i) used.push_back(source * channels_ * size_.taps + i);
    }
    if (!(equations.gram.diagonal().real().sum() > 0)) throw Error("the single-band references are all zero");
    return solution = solve_positive(equations.gram(used, used), equations.right(used, Eigen::all), lambda_);
  }

  const Calibration& known_;
  const Sampling& sampling_;
  Index channels_;
  Index step_;
  double lambda_;
  KernelSize size_;
  /// By ky.
  std::map<Index, Index> slots_;
  std::map<std::vector<Index>, SplitEquations> equations_;
  std::map<std::pair<std::vector<Index>, std::vector<Index>>, Eigen::MatrixXcd> solutions_;
};

}  // namespace

SliceGrappa::Filters SliceGrappa::plan(const Frame& sum, Journal& journal) const {
  const std::optional<Lattice> lattice = find_lattice(sum.sampling->line_set());
  if (!lattice) throw Error("the lines are not undersampled regularly, which GRAPPA needs; use --pipeline sense");
  if (std::ranges::any_of(known_.slices, [](const auto& slice) { return !slice->block; }))
    throw Error("the single-band references have no fully sampled centre to calibrate slice-GRAPPA from");
  const double lambda = std::max(lambda_.value_or(3e-4F), 1e-6F);
  SplitKernels kernels(known_, sum, lattice->step_y, lambda);
  journal.note("slice_grappa_kernel", Shape{kernels.size().taps, kernels.size().lines, 1});
  journal.note("slice_grappa_lambda", lambda);
  const Index width = sum.sampling->shape.x;
  Filters filters{sum.sampling};
  for (const std::vector<LineFilter::Group>& groups : kernels.groups()) {
    filters.by_slice.push_back(
        plan_line_filter(device_, {width, 2 * sum.size() / width, sum.channels, kernels.size().taps, groups}));
  }
  return filters;
}

Frame SliceGrappa::separate(const Frame& sum, Index slice, Journal& journal) {
  auto filters = std::ranges::find_if(kept_, [&](const Filters& each) { return *each.sampling == *sum.sampling; });
  if (filters == kept_.end()) {
    // Patterns that keep changing must not pile up over a long series.
    constexpr std::size_t most_patterns = 8;
    if (kept_.size() == most_patterns) kept_.erase(kept_.begin());
    filters = kept_.insert(kept_.end(), plan(sum, journal));
  }
  const Index size = sum.size();
  Buffer<Complex> both(device_, 2 * sum.channels * size);
  for (Index channel = 0; channel < sum.channels; ++channel)
    device_.copy(both.data() + 2 * channel * size, sum.samples.data() + channel * size, size * sizeof(Complex));
  filters->by_slice[slice]->apply(both.data());
  Frame own{sum.sampling, sum.channels, Buffer<Complex>(device_, sum.channels * size)};
  for (Index channel = 0; channel < sum.channels; ++channel)
    device_.copy(own.samples.data() + channel * size, both.data() + (2 * channel + 1) * size, size * sizeof(Complex));
  return own;
}

Footprint SliceGrappa::footprint(const Device& device, const Frame& outline) {
  // There is a kernel for each blip and direction, and at the edges for each subset of its sources.
  constexpr Index kernels = 14;
  const Index each = std::min(49 * outline.channels, std::max(most_weights, 9 * outline.channels));
  const Index weights = kernels * each * ceil_div(outline.channels, 8) * 8;
  return on_host<Complex>(2 * weights + 4 * each * each) + held<Complex>(device.is_cpu() ? 0 : weights) +
         held<Complex>(3 * outline.channels * outline.size()).released() + work(0.15, widest_block * 20 * each * each) +
         work_each(0.15, outline.channels * outline.size() * each);
}

}  // namespace mrirecon
