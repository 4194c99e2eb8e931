#pragma once

#include "engine/job.hpp"

namespace mrirecon {

/// The calibrations that outlast a job, so that the later parts of a stream find them. They must not outlive their
/// device.
class KeptCalibrations {
 public:
  /// What a calibration was made from. One that is asked for with anything else is made anew.
  struct Provenance {
    const Pipeline* pipeline;
    Shape shape;
    FrameKey key;
    std::size_t noise_readouts;
    /// Those of the ACS, and then of each companion.
    std::vector<std::pair<FrameKey, std::size_t>> readouts;

    static Provenance of(const Job& job, const BatchPlan& batch);
    bool operator==(const Provenance&) const = default;
  };

  struct Entry {
    Provenance provenance;
    std::unique_ptr<Calibrator> calibrator;
  };

  /// Beyond the one that was used last, they may hold this much of the device's memory.
  explicit KeptCalibrations(double allowance_bytes = 0) : allowance_bytes_(allowance_bytes) {}

  /// Takes out the entry of a slice, if there is one. If that is another slice than the last, the last one's is dropped
  /// unless the allowance covers it.
  std::optional<Entry> take(std::uint16_t slice);
  void put(std::uint16_t slice, Entry entry);

  /// What all but a slice's own hold.
  [[nodiscard]] double bytes_beside(std::uint16_t slice) const;

 private:
  double allowance_bytes_;
  std::map<std::uint16_t, Entry> entries_;
  std::optional<std::uint16_t> last_;
};

}  // namespace mrirecon
