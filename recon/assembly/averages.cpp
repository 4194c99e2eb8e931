#include "recon/assembly/averages.hpp"

#include <algorithm>
#include <complex>
#include <set>

#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

using Line = std::pair<std::uint16_t, std::uint16_t>;

Line line_of(const AcquisitionHeader& readout) { return {readout.counters.line, readout.counters.partition}; }

std::set<Line> lines_in(const ScanSource& source, const Readouts& readouts) {
  std::set<Line> lines;
  for (const Index i : readouts) lines.insert(line_of(source.index[i]));
  return lines;
}

/// By channel: the mean of some readouts' samples nearest to the centre of k-space. Zero if none comes near it.
Eigen::VectorXcd central_value(ScanSource& source, const ScanLayout& layout, Readouts readouts) {
  std::erase_if(readouts, [&](Index i) { return layout.lines_from_centre(source.index[i]) > 0; });
  Eigen::VectorXcd sum = Eigen::VectorXcd::Zero(layout.roles.channels);
  source.read(spread_over(readouts, 16), [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    std::vector<double> radii;
    for (Index i = header.discard_pre; i < header.samples - header.discard_post; ++i) {
      Vector k = layout.position(readout, i);
      for (int axis = 0; axis < 3; ++axis) k[axis] *= static_cast<double>(layout.solved[axis]);
      radii.push_back(distance(k, {}));
    }
    const double reach = std::min(std::ranges::min(radii) + 0.02, 0.52);
    const auto samples = as_matrix(readout.samples.data(), header.samples, header.channels);
    for (Index i = 0; i < std::ssize(radii); ++i) {
      if (radii[i] < reach) sum += samples.row(header.discard_pre + i).transpose().cast<std::complex<double>>();
    }
  });
  return sum.normalized();
}

}  // namespace

std::vector<Readouts> split_averages(const ScanSource& source, const Readouts& readouts) {
  const auto average_of = [&](Index i) { return source.index[i].counters.average; };
  if (std::ranges::count(readouts, average_of(readouts.front()), average_of) == std::ssize(readouts)) return {};
  std::map<std::uint16_t, Readouts> by_counter;
  for (const Index i : readouts) by_counter[average_of(i)].push_back(i);
  std::vector<Readouts> averages(by_counter.size());
  std::ranges::transform(by_counter, averages.begin(), [](const auto& average) { return average.second; });
  return averages;
}

std::vector<Readouts> on_common_lines(const ScanSource& source, std::vector<Readouts> averages) {
  std::set<Line> common = lines_in(source, averages.front());
  for (const Readouts& average : averages)
    std::erase_if(common, [own = lines_in(source, average)](const Line& line) { return !own.contains(line); });
  if (common.empty()) return {};
  for (Readouts& average : averages)
    std::erase_if(average, [&](Index i) { return !common.contains(line_of(source.index[i])); });
  return averages;
}

std::vector<Readouts> whole_averages(const ScanSource& source, std::vector<Readouts> averages) {
  for (Readouts& average : averages) std::erase_if(average, [&](Index i) { return !is_imaging(source.index[i]); });
  const std::set<Line> most = lines_in(source, std::ranges::max(averages, {}, &Readouts::size));
  std::erase_if(averages, [&](const Readouts& average) { return lines_in(source, average) != most; });
  return averages;
}

double loss_at_centre(ScanSource& source, const ScanLayout& layout, std::span<const Readouts> averages) {
  Eigen::VectorXcd sum = Eigen::VectorXcd::Zero(layout.roles.channels);
  double most = 0;
  for (const Readouts& average : averages) {
    const Eigen::VectorXcd value = central_value(source, layout, average);
    sum += value;
    most += value.norm();
  }
  return most > 0 ? 1 - sum.squaredNorm() / (most * most) : 0;
}

Index most_averages(const ScanSource& source, const ScanLayout& layout) {
  std::vector<bool> is_counted(UINT16_MAX + 1);
  for (const Index i : layout.roles.imaging) is_counted[source.index[i].counters.average] = true;
  return std::count(is_counted.begin(), is_counted.end(), true);
}

double loss_by_averaging(std::span<const Frame> averages) {
  const Frame& first = averages.front();
  const auto count = static_cast<double>(averages.size());
  // For each sample, over the channels: the mean power of the averages, and their variance.
  std::vector<double> powers(first.size());
  std::vector<double> variances(first.size());
#pragma omp parallel for
  for (Index i = 0; i < first.size(); ++i) {
    double of_mean = 0;
    for (Index at = i; at < first.channels * first.size(); at += first.size()) {
      std::complex<double> sum = 0;
      for (const Frame& average : averages) {
        const std::complex<double> value(average.samples.data()[at].re, average.samples.data()[at].im);
        sum += value;
        powers[i] += std::norm(value) / count;
      }
      of_mean += std::norm(sum / count);
    }
    variances[i] = powers[i] - of_mean;
  }

  // Most of k-space holds little but noise.
  std::vector<double> acquired;
  for (Index i = 0; i < first.size(); ++i) {
    if (first.sampling->is_acquired(i)) acquired.push_back(variances[i]);
  }
  if (acquired.empty()) return 0;
  const auto middle = acquired.begin() + std::ssize(acquired) / 2;
  std::ranges::nth_element(acquired, middle);
  const double strong = std::max(0.02 * std::ranges::max(powers), 40 * *middle);
  double lost = 0;
  double total = 0;
  for (Index i = 0; i < first.size(); ++i) {
    if (!(powers[i] > strong)) continue;
    lost += variances[i] - *middle;
    total += powers[i];
  }
  return total > 0 ? lost / total : 0;
}

Frame mean_of(std::vector<Frame> averages) {
  Frame mean = std::move(averages.front());
  const float share = 1 / static_cast<float>(averages.size());
  Complex* values = mean.samples.data();
#pragma omp parallel for
  for (Index i = 0; i < mean.channels * mean.size(); ++i) {
    for (const Frame& other : std::span(averages).subspan(1)) values[i] += other.samples.data()[i];
    values[i] = values[i] * share;
  }
  mean.noise_gain *= share;
  return mean;
}

}  // namespace mrirecon
