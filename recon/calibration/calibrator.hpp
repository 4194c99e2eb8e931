#pragma once

#include "recon/assembly/assembler.hpp"
#include "recon/assembly/outline.hpp"
#include "recon/calibration/calibration.hpp"
#include "recon/calibration/filled_centre.hpp"
#include "recon/calibration/subspace.hpp"
#include "recon/operators/context.hpp"

namespace mrirecon {

/// Computes and keeps what one calibration plan gives: the whitening, the virtual coils, the coil maps and the field's
/// terms. None of it depends on how the slice's images are cut into batches, or on which of them are made.
class Calibrator {
 public:
  struct Settings {
    CalibrationNeeds needs;
    Compression compression = {};
    /// Whether the images of a batch are solved together, and so must all have one calibration.
    bool couples_frames = false;
    /// The times that a field's terms are to cover in any case.
    TimeSpan times = {};
    bool has_maps = false;
    bool has_prior = false;
    /// By stored channel, where images keep their phase.
    std::vector<Complex> phase_reference = {};

    [[nodiscard]] CoilMaps::Origin map_origin() const;
    /// Whether anything is computed from the ACS of a scan with this many channels.
    [[nodiscard]] bool reads_acs(Index stored_channels) const;
  };

  /// `field` is the slice's own, or null.
  Calibrator(const Settings& settings, FieldMap field) : settings_(settings), field_map_(std::move(field)) {}

  /// Reads a batch, whitened and compressed. The first time it also does the host's part of the calibration, so that a
  /// GPU can start meanwhile.
  Batch read(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs);

  using Use = std::function<void(Batch frames, const Calibration& known)>;

  /// Hands on the frames of the batch that was read last, in runs that share a calibration. That is the kept one, but
  /// for a repetition that shows tissue which it lacks, and for frames whose samples are taken outside its times.
  void calibrate(Assembler& assembler, const BatchPlan& plan, Batch batch, Context& context,
                 const std::function<void()>& before_second_set, const Use& use);

  /// The bytes of the maps and the images that it keeps.
  [[nodiscard]] double held_bytes() const;

  /// A calibration without arrays, from which footprints can be had. `field` is null, or a design that bounds the
  /// terms.
  static Calibration outline(Device& device, const Settings& settings, const Shape& shape,
                             const FieldModel::Design* field);

  /// What calibrating takes. `known` is that outline.
  static Footprint footprint(const Settings& settings, const BatchOutline& batches, const ScanLayout& layout,
                             const Calibration& known, Context& context);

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
  /// `context` may be the host's where the ACS is Cartesian and there is no field map.
  void find_blocks(Assembler& assembler, const BatchPlan& plan, const Batch& batch, Context& context);
  void prepare(Assembler& assembler, const BatchPlan& plan, const Batch& batch, Context& context);
  std::vector<Volumes> blocks_of(Assembler& assembler, const Batch& batch, const std::vector<FrameKey>& images,
                                 const std::function<std::optional<Volumes>(const Frame&)>& block_of) const;
  Blocks blocks_for(Assembler& assembler, const BatchPlan& plan, const Batch& batch, std::uint16_t repetition,
                    Context& context);
  [[nodiscard]] TimeSpan times_for(std::span<const Frame> frames) const;
  void use_times(const TimeSpan& times, Context& context);

  Settings settings_;
  FieldMap field_map_;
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
