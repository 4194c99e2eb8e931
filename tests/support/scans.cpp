#include "support/scans.hpp"

#include <algorithm>

#include "engine/driver.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {

std::span<const Complex> Result::frame(Index number) const {
  const std::size_t size = images.size() / job.series().front().frames.size();
  return std::span(images).subspan(number * size, size);
}

Result run(Device& device, ScanSource& scan, const Options& options, const SideInputs& inputs, double budget_bytes) {
  Result result;
  result.job = plan_job(scan, options, inputs, result.journal);
  result.fit = fit_memory(result.job, device, budget_bytes, Reading::as_solved);
  result.job.batches = split_batches(result.job.batches, result.fit.images_at_once);
  const auto allot = [&] {
    return Allotment{device, budget_bytes > 0 ? budget_bytes : INFINITY, result.fit, nullptr,
                     [&](const Fit& fit) { result.fit = fit; }};
  };
  const ScanLayout& layout = result.job.layout;
  const Index size = voxels(layout.grid.image);
  const std::vector<Series>& all = result.job.series();
  const auto keep = [&](Index series, Index slice, Index frame, std::span<const Complex> image) {
    std::vector<Complex>& images = series == 0 ? result.images : result.companions[all[series].name];
    images.resize(size * layout.slices.size() * all[series].frames.size());
    std::ranges::copy(image, images.begin() + (frame * std::ssize(layout.slices) + slice) * size);
  };
  reconstruct(scan, result.job, inputs, allot, result.journal, {keep, {}});
  return result;
}

Result run(ScanSource& scan, const Options& options, const SideInputs& inputs) {
  return run(*open_cpu(), scan, options, inputs);
}

Simulation simulate(const Protocol& protocol) { return mrirecon::simulate(*open_cpu(), protocol); }

std::vector<Complex> sample(const Simulation& simulation, std::span<const KPoint> points) {
  ExactVector coils = exact(simulation.coil_maps.values);
  const ExactVector truth = exact(simulation.truth.values);
  for (std::size_t i = 0; i < coils.size(); ++i) coils[i] *= truth[i % truth.size()];
  return rounded(direct_forward(simulation.truth.shape, points, coils));
}

double magnitude_error(std::span<const Complex> image, std::span<const Complex> truth) {
  if (image.size() != truth.size()) return INFINITY;
  double error = 0;
  double total = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double expected = std::hypot(truth[i].re, truth[i].im);
    if (expected == 0) continue;
    error += std::pow(std::hypot(image[i].re, image[i].im) - expected, 2);
    total += expected * expected;
  }
  return std::sqrt(error / total);
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void remove_readouts(MemorySource& scan, const std::function<bool(const AcquisitionHeader&)>& unwanted) {
  for (Index i = std::ssize(scan.index) - 1; i >= 0; --i) {
    if (!unwanted(scan.index[i])) continue;
    scan.index.erase(scan.index.begin() + i);
    scan.trajectories.erase(scan.trajectories.begin() + i);
    scan.samples.erase(scan.samples.begin() + i);
  }
}

}  // namespace mrirecon::test
