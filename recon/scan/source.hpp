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

/// Holds a readout that is not in memory.
struct ReadoutBuffer {
  std::vector<float> trajectory;
  std::vector<Complex> samples;

  /// Sizes the arrays for a readout, and returns it as it will be once they are filled.
  Acquisition fit(const AcquisitionHeader& header) {
    trajectory.resize(header.trajectory_floats());
    samples.resize(header.values());
    return {header, trajectory, samples};
  }
};

/// A stretch of what a sensor of the breathing recorded.
struct Waveform {
  /// MRD's number for such a sensor.
  static constexpr std::uint16_t breathing_id = 2;

  /// In the ticks of the readouts' stamps.
  std::uint32_t time_stamp;
  float sample_us;
  std::vector<std::uint32_t> values;
};

/// A scan whose headers are all known, and whose samples are read when they are needed.
class ScanSource {
 public:
  using Visitor = std::function<void(const Acquisition&)>;

  ScanSource() = default;
  ScanSource(const ScanSource&) = delete;
  ScanSource& operator=(const ScanSource&) = delete;
  virtual ~ScanSource() = default;

  /// One readout, which lasts until the buffer is used again. Its arrays have the lengths that its header states.
  /// Several threads may fetch at once.
  virtual Acquisition fetch(Index readout, ReadoutBuffer& buffer) = 0;

  /// Reads what the file stores of the breathing.
  virtual std::vector<Waveform> breathing() { return {}; }

  /// Visits the readouts in the order given.
  void read(const Readouts& readouts, const Visitor& visit) {
    ReadoutBuffer buffer;
    for (const Index i : readouts) visit(fetch(i, buffer));
  }

  ScanHeader header;
  std::vector<AcquisitionHeader> index;
  /// What the reader has to say of the file, by topic. The survey passes it on.
  std::map<std::string, std::string> warnings;
  /// What the reader chose, for the report. Like the warnings, these quote neither a path nor the scan's text.
  std::map<std::string, std::string> choices;
  /// What tells its images from another scan's. It is empty until a run that writes files has set it.
  std::string scan_hash;
};

/// A scan held in memory.
class MemorySource final : public ScanSource {
 public:
  Acquisition fetch(Index i, ReadoutBuffer& /*buffer*/) override { return {index[i], trajectories[i], samples[i]}; }

  void append(const AcquisitionHeader& acquisition, std::vector<float> trajectory, std::vector<Complex> values) {
    index.push_back(acquisition);
    trajectories.push_back(std::move(trajectory));
    samples.push_back(std::move(values));
  }

  std::vector<Waveform> breathing() override { return waveforms; }

  std::vector<Waveform> waveforms;
  std::vector<std::vector<float>> trajectories;
  std::vector<std::vector<Complex>> samples;
};

}  // namespace mrirecon
