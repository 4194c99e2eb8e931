#include "recon/assembly/averages.hpp"

#include <algorithm>
#include <complex>

namespace mrirecon {

std::vector<Readouts> split_averages(const ScanSource& source, const Readouts& readouts) {
  const auto average_of = [&](Index i) { return source.index[i].counters.average; };
  if (std::ranges::count(readouts, average_of(readouts.front()), average_of) == std::ssize(readouts)) return {};
  std::map<std::uint16_t, Readouts> by_counter;
  for (const Index i : readouts) by_counter[average_of(i)].push_back(i);
  const auto lines_of = [&](const Readouts& average) {
    std::vector<std::pair<std::uint16_t, std::uint16_t>> lines;
    for (const Index i : average) lines.emplace_back(source.index[i].counters.line, source.index[i].counters.partition);
    std::ranges::sort(lines);
    return lines;
  };
  std::vector<Readouts> averages;
  const auto first = lines_of(by_counter.begin()->second);
  for (const auto& average : by_counter) {
    if (lines_of(average.second) != first) return {};
    averages.push_back(average.second);
  }
  return averages;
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
