#pragma once

#include "recon/calibration/slice_calibrator.hpp"

namespace mrirecon {

/// The calibrator of slices that are excited at once. Each is calibrated from its single-band reference as if it were
/// alone, but all have the same virtual coils.
class GroupCalibrator final : public Calibrator {
 public:
  /// `fields` has an entry for each slice, which may be null.
  GroupCalibrator(const Settings& settings, std::span<const FieldMap> fields);

  Batch read(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs) override;
  void calibrate(Assembler& assembler, const BatchPlan& plan, Batch batch, Context& context,
                 const std::function<void()>& before_second_set, const Use& use) override;
  [[nodiscard]] double held_bytes() const override;

 private:
  [[nodiscard]] const ChannelMixer* mixer() const { return mixer_ ? &*mixer_ : nullptr; }
  void read_references(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs);
  void displace(std::span<Frame> references, const Sampling& imaged);
  void join_maps(Device& device, Index size);

  Settings settings_;
  bool has_field_;
  std::vector<std::unique_ptr<SliceCalibrator>> slices_;
  std::optional<Whitening> whitening_;
  std::optional<ChannelMixer> mixer_;
  Calibration known_;
};

}  // namespace mrirecon
