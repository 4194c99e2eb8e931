#pragma once

#include "recon/calibration/calibrator.hpp"
#include "recon/calibration/filled_centre.hpp"
#include "recon/calibration/subspace.hpp"

namespace mrirecon {

/// The calibrator of one slice or slab.
class SliceCalibrator final : public Calibrator {
 public:
  /// `field` is the slice's own, or null.
  SliceCalibrator(Settings settings, FieldMap field) : settings_(std::move(settings)), field_map_(std::move(field)) {}

  Batch read(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs) override;
  void calibrate(Assembler& assembler, const BatchPlan& plan, Batch batch, Context& context,
                 const std::function<void()>& before_second_set, const Use& use) override;
  [[nodiscard]] double held_bytes() const override;

  /// These take the place of `read` and `calibrate` for a slice that is excited together with others. The reference has
  /// gone through the mixer, which may be null.
  void take_reference(Assembler& assembler, Index slice, Frame reference, const ChannelMixer* mixer,
                      const SideInputs& inputs);
  const Calibration& calibration_for(Assembler& assembler, std::span<const Frame> frames, Context& context);
  /// What supplied maps are multiplied by. It may be changed until they are used.
  [[nodiscard]] float& gain_of_maps() { return supplied_.gain; }

 private:
  using Blocks = std::shared_ptr<const std::vector<Volumes>>;

  /// What a frame's calibration is made from.
  struct Sources {
    Blocks blocks;
    TimeSpan times;

    bool operator==(const Sources&) const = default;
  };

  [[nodiscard]] const ChannelMixer* mixer() const { return mixer_ ? &*mixer_ : nullptr; }
  Batch read_first(Assembler& assembler, const BatchPlan& plan);
  void begin(Assembler& assembler, const BatchPlan& plan, const Batch& batch, const SideInputs& inputs);
  /// `context` may be the host's where the ACS is Cartesian and there is no field map.
  void find_blocks(Assembler& assembler, const BatchPlan& plan, const Batch& batch, Context& context);
  void prepare(Assembler& assembler, const BatchPlan& plan, const Batch& batch, Context& context);
  std::vector<Volumes> blocks_of(Assembler& assembler, const Batch& batch, const std::vector<FrameKey>& images,
                                 const std::function<std::optional<Volumes>(const Frame&)>& block_of) const;
  Blocks blocks_for(Assembler& assembler, const BatchPlan& plan, const Batch& batch, std::uint16_t repetition,
                    Context& context);
  [[nodiscard]] TimeSpan times_for(std::span<const Frame> frames) const;
  void use_blocks(const Blocks& blocks, Context& context, const std::function<void()>& before_second_set);
  void use_times(const TimeSpan& times, Context& context);

  Settings settings_;
  FieldMap field_map_;
  std::unique_ptr<Device> host_ = open_cpu();
  Shape shape_{};
  bool has_read_ = false;
  bool is_prepared_ = false;
  bool may_fold_ = false;
  std::optional<Whitening> whitening_;
  /// The whitening and then the compression, where there are any.
  std::optional<ChannelMixer> mixer_;
  /// These two last until they are on the device. The ACS is absent where it is the first frame of the batch.
  std::optional<Frame> acs_;
  SliceMaps supplied_;

  Sources usual_;
  /// That of the usual blocks, from when it is found on the host until the maps are made.
  std::optional<SignalSubspace> subspace_;
  /// The tissue that the usual blocks show.
  std::vector<float> tissue_;
  /// For Cartesian lines.
  std::optional<CentreFiller> filler_;
  /// The blocks of the repetition that was looked at last.
  std::optional<std::pair<std::uint16_t, Blocks>> latest_;
  /// What the estimated maps in `known_` are made from.
  Blocks current_;
  Calibration known_;
};

}  // namespace mrirecon
