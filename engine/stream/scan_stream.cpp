#include "engine/memory.hpp"
#include "engine/driver.hpp"
#include "engine/stream/scan_stream.hpp"
#include "recon/scan/shortfall.hpp"
#include "recon/scan/slices.hpp"

namespace mrirecon {
namespace {

class ByParts final : public PartConsumer {
 public:
  ByParts(const ScanHeader& header, Options options, const SideInputs& inputs, const StreamHost& host)
      : header_(header), options_(std::move(options)), inputs_(inputs), host_(host) {}

  void take(const Part& part, bool is_last) override {
    for (const ReceivedReadouts* readouts : {&part.noise, &part.readouts}) {
      for (const auto& readout : *readouts) warn_of_damage(*readout, host_.journal);
    }
    for (const auto& readout : part.readouts) slices_[readout->header.counters.slice].waiting.push_back(readout);
    if (!is_last) {
      Slice& slice = slices_[part.readouts.front()->header.counters.slice];
      if (run({&slice}, part.noise, ++slice.parts < most_waiting)) slice.parts = 0;
      return;
    }
    // Slices are read together where they can be, as in a file.
    std::vector<Slice*> fresh;
    for (auto& slice : slices_)
      slice.second.reference.empty() ? fresh.push_back(&slice.second) : void(run({&slice.second}, part.noise, false));
    run(fresh, part.noise, false);
    const auto imaged = std::ranges::count_if(slices_, [](const auto& slice) { return slice.second.imaged; });
    if (imaged == 0 && (!slices_.empty() || part.noise.empty())) throw Error("the scan has no imaging readouts");
    if (imaged > 0 && !has_sent_)
      throw Error("every image of the scan has samples that are not finite (NaN or infinity)");
    if (imaged > 0) refuse_collapsed_slices(std::ssize(slices_), imaged);
  }

 private:
  static constexpr Index most_waiting = 32;

  struct Slice {
    ReceivedReadouts waiting;
    Index parts = 0;
    /// What the last part was calibrated from, with its navigators.
    ReceivedReadouts reference;
    bool imaged = false;
    /// How many readouts each image of the last part had.
    std::map<FrameKey, std::size_t> sent;
  };

  /// Adds an earlier calibration as a separate scan, unless the part has its own.
  static void add_reference(ReceivedScan& source, ReceivedReadouts reference) {
    const auto calibrates = [](const AcquisitionHeader& readout) {
      return readout.has_any(Flag::calibration_only, Flag::calibration_and_imaging);
    };
    const ReceivedReadouts own = std::exchange(source.held, {});
    // The earlier images' navigators serve only a part that has none.
    const auto navigates = [](const auto& readout) { return readout->header.has_any(Flag::phase_correction); };
    while (!reference.empty() && navigates(reference.back()) && std::ranges::any_of(own, navigates))
      reference.pop_back();
    const bool has_own = std::ranges::any_of(std::exchange(source.index, {}), calibrates);
    if (!has_own && !reference.empty()) {
      source.append(reference);
      for (EncodingSpace& space : source.header.encodings) space.calibration_mode = "separate";
    }
    for (AcquisitionHeader& readout : source.index) {
      readout.flags = (readout.flags & ~bit(Flag::calibration_and_imaging)) | bit(Flag::calibration_only);
      readout.counters.contrast = readout.counters.phase = readout.counters.repetition = readout.counters.set = 0;
    }
    source.append(own);
  }

  /// Returns false if it waits for more.
  bool run(const std::vector<Slice*>& slices, const ReceivedReadouts& noise, bool may_wait) {
    ReceivedReadouts readouts;
    for (const Slice* slice : slices) readouts.insert(readouts.end(), slice->waiting.begin(), slice->waiting.end());
    merge_into(readouts, {});
    if (std::ranges::none_of(readouts, [](const auto& readout) { return is_imaging(readout->header); })) return false;
    ReceivedScan source(header_, readouts);
    add_reference(source, slices.front()->reference);
    source.append(noise);
    SideInputs inputs = inputs_;
    if (!noise.empty()) inputs.noise = nullptr;
    Journal notes;
    Job job = plan_job(source, options_, inputs, notes);
    const bool calibrates = job.needs_calibration() || job.channels < job.layout.roles.channels;
    if (may_wait && calibrates && !fills_centre(source, job.layout, job.batches.front().calibration)) return false;

    const AcquisitionHeader& calibrated = source.index[job.batches.back().calibration.front()];
    if (calibrates && !slices.front()->reference.empty() &&
        has_moved(calibrated, source.index[job.layout.roles.imaging.back()], job.layout.grid.voxel_mm.x / 2)) {
      notes.warn("motion", "a slice has moved or turned since its calibration, which does not follow it");
    }
    shortfall_.add(source, job.layout, notes);
    solve(source, job, inputs, notes);
    keep_choices(job, notes);
    for (Slice* slice : slices) slice->waiting.clear();
    for (const mrirecon::Slice& made : job.layout.slices) slices_[made.counter].imaged = true;
    ReceivedReadouts& reference = slices.front()->reference = {};
    for (const Index i : job.layout.roles.phase_correction) reference.push_back(source.held[i]);
    // Even where this part needed none, a later one may.
    if (calibrates || fills_centre(source, job.layout, job.batches.back().calibration)) {
      for (const Index i : job.batches.back().calibration) reference.push_back(source.held[i]);
    }
    merge_into(reference, {});
    return true;
  }

  /// The images of a job that are not to go out, by slice counter: those with a damaged readout, and those that went
  /// out before and have gained nothing.
  std::set<std::pair<std::uint16_t, FrameKey>> withheld(const ReceivedScan& source, const Job& job) {
    std::set<std::pair<std::uint16_t, FrameKey>> images;
    const auto withhold = [&](std::uint16_t slice, const FrameKey& key) {
      images.emplace(slice, job.series.front().fits_contrasts ? key.but_contrast() : key);
    };
    for (std::size_t i = 0; i < source.held.size(); ++i) {
      // The index has the counters as the survey left them, and flags an earlier part's readouts as a reference.
      const AcquisitionHeader& readout = source.index[i];
      if (source.held[i]->was_damaged && belongs_to_an_image(readout))
        withhold(readout.counters.slice, FrameKey::of(readout.counters));
    }
    for (const mrirecon::Slice& slice : job.layout.slices) {
      std::map<FrameKey, std::size_t>& sent = slices_[slice.counter].sent;
      const std::map<FrameKey, std::size_t> before = std::exchange(sent, {});
      for (const auto& image : slice.images) {
        sent[image.first] = image.second.size();
        const auto earlier = before.find(image.first);
        if (earlier == before.end()) continue;
        if (earlier->second == image.second.size()) {
          withhold(slice.counter, image.first);
        } else {
          host_.journal.warn(
              "late lines",
              "lines came after their images had gone out, so those images are sent again; the later ones are whole");
        }
      }
    }
    return images;
  }

  void solve(ReceivedScan& source, Job& job, const SideInputs& inputs, Journal& notes) {
    const bool on_gpu = !host_.device.is_cpu();
    if (!fit_memory(job, host_.room_bytes, on_gpu)) {
      throw Error("the reconstruction needs {} of memory, and a scan may have {}",
                  format_bytes(predict_bytes(job, on_gpu)), format_bytes(host_.room_bytes));
    }
    // What is only taken where there is memory to spare is not reserved, so it is kept to a part of that.
    job.spare_bytes /= 4;
    const auto reserved = host_.reserve(on_gpu ? predict_host_bytes(job) : predict_bytes(job, false));
    host_.device.choices().channel_batch = job.channel_batch;
    const auto unwanted = withheld(source, job);
    const auto send = [&](Index number, Index slice, Index frame, std::span<const Complex> image) {
      const Series& series = job.series[number];
      if (unwanted.contains({job.layout.slices[slice].counter, series.frames[frame]})) return;
      has_sent_ = true;
      host_.journal.warnings.insert(notes.warnings.begin(), notes.warnings.end());
      host_.on_image({number, series, label_of(source, job.layout.slices[slice], series, series.frames[frame]), image});
    };
    reconstruct(
        source, job, inputs, [&]() -> Device& { return host_.device; }, notes, {send, host_.on_progress},
        &host_.kept_plans);
  }

  /// What was inferred from one part holds for the series, and so does a need to unfold.
  void keep_choices(const Job& job, Journal& notes) {
    if (job.pipeline.iterative) options_.pipeline = job.pipeline.name;
    for (const auto& units : names(TrajectoryUnits{})) {
      const bool inferred_alike = !job.layout.cartesian && !notes.warnings.contains("kz units");
      if (inferred_alike && units.first == std::get<std::string>(notes.choices.at("trajectory_units")))
        options_.reading.trajectory_units = units.second;
    }
    host_.journal.choices.merge(notes.choices);
    host_.journal.warnings.merge(notes.warnings);
  }

  const ScanHeader& header_;
  Options options_;
  const SideInputs& inputs_;
  const StreamHost& host_;
  std::map<std::uint16_t, Slice> slices_;
  ShortfallWatch shortfall_;
  bool has_sent_ = false;
};

}  // namespace

std::unique_ptr<PartConsumer> reconstruct_parts(const ScanHeader& header, const Options& options,
                                                const SideInputs& inputs, const StreamHost& host) {
  return std::make_unique<ByParts>(header, options, inputs, host);
}

}  // namespace mrirecon
