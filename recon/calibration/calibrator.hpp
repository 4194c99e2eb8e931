#pragma once

#include "recon/assembly/assembler.hpp"
#include "recon/assembly/outline.hpp"
#include "recon/calibration/calibration.hpp"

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
    /// Null unless processes divide the channels.
    ChannelShare* share = nullptr;

    [[nodiscard]] CoilMaps::Origin map_origin() const;
    /// The most channels that this process solves with.
    [[nodiscard]] Index own_channels() const {
      return ceil_div(compression.channels, share != nullptr ? share->parts : 1);
    }
    /// Whether anything is computed from the ACS of a scan with this many channels.
    [[nodiscard]] bool reads_acs(Index stored_channels) const;
  };

  /// `fields` are by slice of the layout, or none.
  static std::unique_ptr<Calibrator> make(const Settings& settings, const ScanLayout& layout, Index slice,
                                          std::span<const FieldMap> fields);

  Calibrator() = default;
  Calibrator(const Calibrator&) = delete;
  Calibrator& operator=(const Calibrator&) = delete;
  virtual ~Calibrator() = default;

  /// Reads a batch, whitened and compressed. The first time it also does the host's part of the calibration, so that a
  /// GPU can start meanwhile.
  virtual Batch read(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs) = 0;

  using Use = std::function<void(Batch frames, const Calibration& known)>;

  /// Hands on the frames of the batch that was read last, in runs that share a calibration. That is the kept one, but
  /// for a repetition that shows tissue which it lacks, and for frames whose samples are taken outside its times.
  virtual void calibrate(Assembler& assembler, const BatchPlan& plan, Batch batch, Context& context,
                         const std::function<void()>& before_second_set, const Use& use) = 0;

  /// The bytes of the maps and the images that it keeps.
  [[nodiscard]] virtual double held_bytes() const = 0;

  /// A calibration without arrays, from which footprints can be had. `field` is null, or a design that bounds the
  /// terms.
  static Calibration outline(Device& device, const Settings& settings, const BatchOutline& batches,
                             const FieldModel::Design* field);

  /// What calibrating takes. `known` is that outline.
  static Footprint footprint(const Settings& settings, const BatchOutline& batches, const ScanLayout& layout,
                             const Calibration& known, Context& context);
};

}  // namespace mrirecon
