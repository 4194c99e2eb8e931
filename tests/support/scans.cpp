#include "support/scans.hpp"

#include <algorithm>

#include "pipelines/reconstruct.hpp"

namespace mrirecon::test {

std::span<const Complex> Result::frame(Index number) const {
  const std::size_t size = images.size() / job.layout.frames.size();
  return std::span(images).subspan(number * size, size);
}

Result run(Device& device, ScanSource& scan, const Options& options, const SideInputs& inputs) {
  Result result;
  result.job = plan_job(scan, options, inputs, result.journal);
  const ScanLayout& layout = result.job.layout;
  const Index size = voxels(layout.grid.image);
  result.images.resize(size * layout.slices.size() * layout.frames.size());
  const auto keep = [&](Index slice, Index frame, std::span<const Complex> image) {
    std::ranges::copy(image, result.images.begin() + (frame * std::ssize(layout.slices) + slice) * size);
  };
  reconstruct(scan, result.job, inputs, [&]() -> Device& { return device; }, result.journal, {keep, {}});
  return result;
}

Result run(ScanSource& scan, const Options& options, const SideInputs& inputs) {
  return run(*open_cpu(), scan, options, inputs);
}

Simulation simulate(const Protocol& protocol) { return mrirecon::simulate(*open_cpu(), protocol); }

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
