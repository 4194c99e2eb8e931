#include "engine/kept_calibrations.hpp"

namespace mrirecon {

KeptCalibrations::Provenance KeptCalibrations::Provenance::of(const Job& job, const BatchPlan& batch) {
  // A real-time slice stays with its first calibration, which has its windows.
  if (job.method.needs.grouping == Grouping::in_order) return {job.pipeline, {}, {}, 0, {}};
  const CalibrationPlan& plan = *batch.calibration;
  Provenance provenance{
      job.pipeline, job.layout.solved, plan.key, job.layout.roles.noise.size(), {{plan.key, plan.acs.size()}}};
  for (const FrameKey& key : plan.companions)
    provenance.readouts.emplace_back(key, job.layout.slices[batch.slice].images.at(key).size());
  return provenance;
}

std::optional<KeptCalibrations::Entry> KeptCalibrations::take(std::uint16_t slice) {
  // Slices come round in turn, so it is better to keep the first few for good than each for a while.
  if (last_ && last_ != slice && (allowance_bytes_ == 0 || bytes_beside(slice) > allowance_bytes_))
    entries_.erase(*last_);
  auto found = entries_.extract(slice);
  return found.empty() ? std::nullopt : std::optional(std::move(found.mapped()));
}

void KeptCalibrations::put(std::uint16_t slice, Entry entry) {
  entries_.insert_or_assign(slice, std::move(entry));
  last_ = slice;
}

double KeptCalibrations::bytes_beside(std::uint16_t slice) const {
  double bytes = 0;
  for (const auto& entry : entries_) bytes += entry.first == slice ? 0 : entry.second.calibrator->held_bytes();
  return bytes;
}

}  // namespace mrirecon
