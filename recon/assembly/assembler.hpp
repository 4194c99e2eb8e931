#pragma once

#include <set>

#include "primitives/core/footprint.hpp"
#include "recon/assembly/batch.hpp"
#include "recon/assembly/batch_plan.hpp"
#include "recon/assembly/epi_phases.hpp"
#include "recon/assembly/whitening.hpp"

namespace mrirecon {

/// Reads the readouts of one batch at a time, so that a long series never has to fit in memory.
class Assembler {
 public:
  struct Settings {
    /// A noise scan that takes the place of the scan's own, or null.
    ScanSource* noise = nullptr;
    std::optional<double> noise_dwell_us = {};
    /// Whether the samples need their times, as for a field map.
    bool timed = false;
    /// Whether each image has to make do with its own samples, so that a gap in them is worth a warning.
    bool frames_stand_alone = true;
    /// Whether averages whose phases differ may be handed on apart, in `Frame::averages`.
    bool keeps_averages = false;
    /// Likewise for shots, in `Frame::shots`.
    bool keeps_shots = false;
    /// What regrids EPI readouts, if that is shared with other assemblers of the scan.
    std::shared_ptr<ProfileMaps> profile_maps = {};
  };

  /// All that the arguments refer to must outlive the assembler, and it must outlive its batches.
  Assembler(ScanSource& scan, const ScanLayout& scan_layout, const Settings& settings, Journal& notes);

  /// The noise is measured when this is first called.
  const std::optional<Whitening>& whitening();

  /// Is shown a frame as it was gathered, and gives the mixer that it is to go through, or null.
  using MixerFor = std::function<const ChannelMixer*(const Frame&)>;

  /// The batch is whitened, unless `mixer_for` is given, whose mixer must do that. It sees the first frame.
  Batch assemble(const BatchPlan& plan, const std::optional<Whitening>& whitening, const MixerFor& mixer_for = {});

  /// Some readouts as a frame that is mixed, and scaled by itself. Of averages that differ in phase, or in the
  /// direction of their blips under a field map, it has the first. `shares` weights the readouts.
  Frame assemble_frame(const Readouts& readouts, const MixerFor& mixer_for, std::span<const float> shares = {});

  /// The single-band references of simultaneous slices, mixed, and all scaled alike.
  std::vector<Frame> assemble_references(std::span<const Readouts> references, const ChannelMixer* mixer);
  /// As `SlicePhases::ghosts`.
  std::vector<LinePhase> slice_ghosts(std::span<const Readouts> references) {
    return epi_ ? epi_->ghosts_beside_common(references) : std::vector<LinePhase>();
  }

  /// Takes the noise that another assembler of the scan has measured.
  void share_whitening(Assembler& other) {
    whitening_ = other.whitening();
    has_measured_noise_ = true;
  }

  /// What it takes of the host to hold this many frames of so many samples, and to read one more.
  static Footprint footprint(const ScanLayout& layout, Index frames, Index samples);

  ScanSource& source;
  const ScanLayout& layout;
  Journal& journal;

 private:
  /// Of averages that would cancel, an image keeps all, and a calibration one.
  enum class Purpose { image, calibration };

  Frame gather(const Readouts& readouts, std::span<const float> shares) {
    return gather(readouts, shares, settings_.timed);
  }
  Frame gather(const Readouts& readouts, std::span<const float> shares, bool timed);
  Frame gather_image(const Slice& slice, const FrameKey& key);
  /// Nothing unless all come out with one sampling.
  std::vector<Frame> gather_alike(std::span<const Readouts> averages);
  Frame gather_averages(const Readouts& readouts, std::span<const float> shares, Purpose purpose);

  /// The mixer is for samples that obey the signal model, which the frame's may only do once they are conjugated.
  void mix(const ChannelMixer* mixer, Frame& frame);

  Settings settings_;
  std::unique_ptr<Device> host_ = open_cpu();
  bool has_measured_noise_ = false;
  std::optional<Whitening> whitening_;
  std::optional<EpiPhases> epi_;
  std::set<Index> spiked_;
};

}  // namespace mrirecon
