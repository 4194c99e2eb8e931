#pragma once

#include <functional>
#include <vector>

#include "recon/scan/acquisition.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon {

/// Acquisitions by their number in a source.
using Readouts = std::vector<Index>;

/// About `count` of the readouts and both ends, picked by the golden ratio so that no period of the scan hides.
Readouts spread_over(const Readouts& all, std::size_t count);

/// A scan whose headers are all known, and whose samples are read when they are needed.
class ScanSource {
 public:
  using Visitor = std::function<void(const Acquisition&)>;

  ScanSource() = default;
  ScanSource(const ScanSource&) = delete;
  ScanSource& operator=(const ScanSource&) = delete;
  virtual ~ScanSource() = default;

  /// Visits the readouts in the order given. Their arrays have the lengths that their headers state.
  virtual void read(const Readouts& readouts, const Visitor& visit) = 0;

  ScanHeader header;
  std::vector<AcquisitionHeader> index;
};

/// A scan held in memory.
class MemorySource final : public ScanSource {
 public:
  void read(const Readouts& readouts, const Visitor& visit) override {
    for (const Index i : readouts) visit({index[i], trajectories[i], samples[i]});
  }

  void append(const AcquisitionHeader& acquisition, std::vector<float> trajectory, std::vector<Complex> values) {
    index.push_back(acquisition);
    trajectories.push_back(std::move(trajectory));
    samples.push_back(std::move(values));
  }

  std::vector<std::vector<float>> trajectories;
  std::vector<std::vector<Complex>> samples;
};

}  // namespace mrirecon
