#pragma once

#include <functional>
#include <string>

#include "data/simulate.hpp"
#include "engine/driver.hpp"

namespace mrirecon::test {

struct Result {
  Job job;
  Fit fit;
  Journal journal;
  /// [frame][slice][voxel]
  std::vector<Complex> images;
  /// The job's further series, in the same order.
  std::map<std::string, std::vector<Complex>> companions;

  [[nodiscard]] std::span<const Complex> frame(Index number) const;
  [[nodiscard]] bool warned(const std::string& topic) const { return journal.warnings.contains(topic); }
  [[nodiscard]] std::string choice(const std::string& name) const {
    return std::get<std::string>(journal.choices.at(name));
  }
};

/// With a budget of 0 it takes one image and one channel at a time.
Result run(Device& device, ScanSource& scan, const Options& options = {}, const SideInputs& inputs = {},
           double budget_bytes = INFINITY);
/// On the CPU.
Result run(ScanSource& scan, const Options& options = {}, const SideInputs& inputs = {});
Simulation simulate(const Protocol& protocol);

/// [channel][point]: the phantom of a single slice or volume as its coils see it, by the direct sum.
std::vector<Complex> sample(const Simulation& simulation, std::span<const KPoint> points);

/// The relative RMS difference of magnitudes where the truth has signal. No scale is fitted.
double magnitude_error(std::span<const Complex> image, std::span<const Complex> truth);

/// The message of the Error that `work` throws, or "" if it throws none.
std::string refusal(const std::function<void()>& work);

/// Calls `change(header, trajectory, samples)` for every readout.
template <class Change>
void edit(MemorySource& scan, const Change& change) {
  for (std::size_t i = 0; i < scan.index.size(); ++i) change(scan.index[i], scan.trajectories[i], scan.samples[i]);
}

void remove_readouts(MemorySource& scan, const std::function<bool(const AcquisitionHeader&)>& unwanted);

}  // namespace mrirecon::test
