#include "engine/stream/scan_stream.hpp"

#include <algorithm>

#include "recon/scan/slices.hpp"

namespace mrirecon {
namespace {

/// A slice waits for its calibration for at most this many parts.
constexpr Index most_waiting = 32;

/// The calibrations of the other slices may take this share of the budget. Those past it are made again when needed.
constexpr double calibration_share = 0.25;

bool is_navigator(const std::shared_ptr<const ReceivedReadout>& readout) {
  return readout->header.has_any(Flag::phase_correction);
}

bool has_imaging(const ReceivedReadouts& readouts) {
  return std::ranges::any_of(readouts, [](const auto& readout) { return is_imaging(readout->header); });
}

/// Takes out of a job the images of the repetitions that are there only as a reference.
void keep_new_images(Job& job, const ReceivedReadouts& waiting) {
  std::set<std::uint16_t> repetitions;
  for (const auto& readout : waiting) {
    if (is_imaging(readout->header)) repetitions.insert(readout->header.counters.repetition);
  }
  for (BatchPlan& batch : job.batches)
    std::erase_if(batch.images, [&](const FrameKey& key) { return !repetitions.contains(key.repetition); });
  std::erase_if(job.batches, [](const BatchPlan& batch) { return batch.images.empty(); });
}

/// All readouts of the repetitions that a calibration draws on. One that nothing needs yet is kept if a later part
/// could use it.
ReceivedReadouts reference_of(const CalibrationPlan& calibration, bool is_needed, const ReceivedScan& source,
                              const ReceivedReadouts& readouts) {
  std::set<std::uint16_t> repetitions{calibration.key.repetition};
  for (const Index i : calibration.acs) {
    if (is_needed || calibration.is_complete) repetitions.insert(source.index[i].counters.repetition);
  }
  ReceivedReadouts reference;
  std::ranges::copy_if(readouts, std::back_inserter(reference),
                       [&](const auto& readout) { return repetitions.contains(readout->header.counters.repetition); });
  return reference;
}

}  // namespace

Cutter cutter_for(const ScanHeader& header, const StreamOptions& stream, bool has_coil_maps) {
  using enum Cutter::Mode;
  const EncodingSpace& space = header.encodings.front();
  const ScopeOf scope_of = readout_scopes(header, stream.options.reading);
  if (stream.is_real_time()) return {space, scope_of, real_time, stream.readouts_per_frame};
  return {space, scope_of, stream.waits || has_coil_maps || needs_whole_scan(stream.options) ? whole : by_repetition};
}

ScanStream::ScanStream(const ScanHeader& header, Options options, const SideInputs& inputs, StreamHost host)
    : header_(header),
      options_(std::move(options)),
      inputs_(inputs),
      host_(std::move(host)),
      is_real_time_(StreamOptions{options_}.is_real_time()),
      calibrations_(is_real_time_ ? INFINITY : calibration_share * host_.budget_bytes) {}

void ScanStream::take(const Part& part, bool is_last) {
  for (const ReceivedReadouts* readouts : {&part.noise, &part.readouts, &part.shared_references}) {
    for (const auto& readout : *readouts) warn_of_damage(*readout, host_.journal);
  }
  shared_references_ = part.shared_references;
  for (const auto& readout : part.readouts) slices_[readout->header.counters.slice].waiting.push_back(readout);
  if (is_last) return finish(part.noise);
  SliceState& slice = slices_[part.readouts.front()->header.counters.slice];
  if (is_real_time_) return run_frames(slice, part.noise);
  if (run({&slice}, part.noise, ++slice.parts_waiting < most_waiting)) slice.parts_waiting = 0;
}

void ScanStream::finish(const ReceivedReadouts& noise) {
  has_ended_ = true;
  // Slices are read together where they can be, as in a file.
  std::vector<SliceState*> fresh;
  for (auto& entry : slices_) {
    SliceState& slice = entry.second;
    if (is_real_time_) {
      run_frames(slice, noise);
    } else if (slice.calibrated) {
      run({&slice}, noise, false);
    } else {
      fresh.push_back(&slice);
    }
  }
  run(fresh, noise, false);
  const auto imaged =
      std::ranges::count_if(slices_, [](const auto& slice) { return slice.second.calibrated.has_value(); });
  if (imaged == 0 && (!slices_.empty() || noise.empty()))
    throw Error("the scan has no imaging readouts that can be used");
  if (imaged > 0 && !has_sent_)
    throw Error("every image of the scan has samples that are not finite (NaN or infinity)");
  if (imaged > 0 && !options_.reading.multiband) refuse_collapsed_slices(std::ssize(slices_), imaged);
  census_.refuse_unplaced_readouts();
  if (!options_.reading.multiband) census_.refuse_multiband(true);
  census_.warn_of_missing(host_.journal);
}

SideInputs ScanStream::inputs_with(const ReceivedReadouts& noise) const {
  SideInputs inputs = inputs_;
  if (!noise.empty()) inputs.noise = nullptr;
  return inputs;
}

/// Returns false if it waits for more.
bool ScanStream::run(const std::vector<SliceState*>& slices, const ReceivedReadouts& noise, bool may_wait) {
  ReceivedReadouts waiting;
  for (const SliceState* slice : slices) waiting.insert(waiting.end(), slice->waiting.begin(), slice->waiting.end());
  if (!has_imaging(waiting)) return false;
  SliceState& first = *slices.front();
  ReceivedReadouts readouts = waiting;
  if (std::ranges::none_of(waiting, is_navigator)) merge_into(readouts, first.navigators);
  merge_into(readouts, first.first_navigators);
  merge_into(readouts, first.reference);
  merge_into(readouts, shared_references_);

  ReceivedScan source(header_, readouts);
  source.append(noise);
  const SideInputs inputs = inputs_with(noise);
  Journal notes;
  EarlierParts earlier = earlier_;
  Job job = plan_job(source, options_, inputs, notes, &earlier);
  census_.add(source, job.layout);
  const bool is_whole = has_ended_ && slices.size() == slices_.size();
  if (is_whole) census_.refuse_unplaced_readouts();
  if (!options_.reading.multiband) census_.refuse_multiband(is_whole);
  if (host_.journal.choices.contains("field_readings_tested")) job.field_doubts = {};
  if (first.calibrated) keep_new_images(job, waiting);
  if (job.batches.empty()) {
    first.waiting.clear();
    return true;
  }
  const bool calibrates = job.calibration.reads_acs(job.layout.roles.channels);
  const std::shared_ptr<const CalibrationPlan> calibration = job.batches.back().calibration;
  if (may_wait && calibrates && !calibration->is_complete && first.calibrated != calibration->key) return false;
  earlier_ = std::move(earlier);

  const double others =
      std::min(calibrations_.bytes_beside(job.layout.slices.front().counter), calibration_share * host_.budget_bytes);
  const Fit fit = fit_job(job, host_.budget_bytes - others);
  reserved_ = host_.reserve(host_bytes(fit) + (host_.engine.device->is_cpu() ? others : 0));
  solve(source, job, fit, inputs, withheld(source, job), notes);
  reserved_.reset();

  // Once a series has needed unfolding, its later frames are made alike.
  if (job.gaps.any) options_.pipeline = job.pipeline->name;
  for (SliceState* slice : slices) slice->waiting.clear();
  for (const Slice& made : job.layout.slices) slices_[made.imaging_counter()].calibrated = calibration->key;
  first.reference = reference_of(*calibration, calibrates, source, readouts);
  if (std::ranges::any_of(waiting, is_navigator)) {
    first.navigators.clear();
    std::ranges::copy_if(waiting, std::back_inserter(first.navigators), is_navigator);
    if (first.first_navigators.empty()) first.first_navigators = first.navigators;
  }
  return true;
}

void ScanStream::run_frames(SliceState& slice, const ReceivedReadouts& noise) {
  // A damaged frame is left out, since it would spoil all that start from it.
  ReceivedReadouts frames = std::exchange(slice.waiting, {});
  std::set<FrameKey> damaged;
  for (const auto& readout : frames) {
    if (readout->was_damaged && is_imaging(readout->header)) damaged.insert(FrameKey::of(readout->header.counters));
  }
  std::erase_if(frames, [&](const auto& readout) {
    return !is_imaging(readout->header) || damaged.contains(FrameKey::of(readout->header.counters));
  });
  if (frames.empty()) return;

  const SideInputs inputs = inputs_with(noise);
  if (slice.settled) {
    slice.settled->source->replace(frames);
    continue_job(slice.settled->job, *slice.settled->source, options_.reading);
  } else {
    const auto is_blank = [](const auto& readout) {
      return std::ranges::all_of(readout->samples, [](Complex value) { return value.re == 0 && value.im == 0; });
    };
    if (std::ranges::all_of(frames, is_blank))
      return host_.journal.warn("blank", "frames at the start are all zero, and give no images");
    auto source = std::make_unique<ReceivedScan>(header_, frames);
    source->append(noise);
    Job job = plan_job(*source, options_, inputs, host_.journal, &earlier_);
    const Fit fit = fit_job(job, host_.budget_bytes - settled_bytes_);
    settled_bytes_ += fit.bytes;
    slice.calibrated = job.batches.front().calibration->key;
    slice.settled = {std::move(source), std::move(job), fit, host_.reserve(host_bytes(fit))};
  }
  Journal notes;
  solve(*slice.settled->source, slice.settled->job, slice.settled->fit, inputs, {}, notes);
}

Fit ScanStream::fit_job(Job& job, double budget_bytes) const {
  Device& device = *host_.engine.device;
  const Fit fit = fit_memory(job, device, budget_bytes, Reading::as_solved);
  if (fit.bytes > budget_bytes) throw Error("{}", describe_shortage(job, fit, !device.is_cpu(), budget_bytes));
  job.batches = split_batches(job.batches, fit.images_at_once);
  return fit;
}

double ScanStream::host_bytes(const Fit& fit) const {
  return host_.engine.device->is_cpu() ? fit.bytes : fit.footprint.host;
}

/// The images of a job that are not to go out, by slice counter: those with a damaged readout, and those that went out
/// before and have gained nothing.
ScanStream::ImageSet ScanStream::withheld(const ReceivedScan& source, const Job& job) {
  ImageSet images;
  const auto withhold = [&](std::uint16_t slice, const FrameKey& key) {
    images.emplace(slice, job.series().front().fits_contrasts ? key.but_contrast() : key);
  };
  for (std::size_t i = 0; i < source.readouts.size(); ++i) {
    // The index has the counters as the survey left them.
    const AcquisitionHeader& readout = source.index[i];
    if (source.readouts[i]->was_damaged && belongs_to_an_image(readout))
      withhold(readout.counters.slice, FrameKey::of(readout.counters));
  }

  std::map<std::uint16_t, std::map<FrameKey, std::size_t>> now;
  for (const BatchPlan& batch : job.batches) {
    const Slice& slice = job.layout.slices[batch.slice];
    const std::map<FrameKey, std::size_t>& before = slices_[slice.imaging_counter()].sent;
    for (const FrameKey& key : batch.images) {
      const std::size_t count = now[slice.imaging_counter()][key] = slice.images.at(key).size();
      if (!before.contains(key)) continue;
      if (before.at(key) == count) {
        withhold(slice.imaging_counter(), key);
      } else {
        host_.journal.warn(
            "late lines",
            "lines came after their images had gone out, so those images are sent again; the later ones are whole");
      }
    }
  }
  for (auto& slice : now) slices_[slice.first].sent = std::move(slice.second);
  return images;
}

void ScanStream::solve(ReceivedScan& source, const Job& job, const Fit& fit, const SideInputs& inputs,
                       const ImageSet& unwanted, Journal& notes) {
  const auto send = [&](Index number, Index slice, Index frame, std::span<const Complex> image) {
    const Series& series = job.series()[number];
    if (unwanted.contains({job.layout.slices[slice].imaging_counter(), series.frames[frame]})) return;
    has_sent_ = true;
    host_.journal.warnings.insert(notes.warnings.begin(), notes.warnings.end());
    host_.on_image({number, series, label_of(source, job.layout.slices[slice], series, series.frames[frame]), image});
  };
  const auto reserve_again = [&](const Fit& larger) {
    reserved_.reset();
    reserved_ = host_.reserve(host_bytes(larger));
  };
  const auto allot = [&] {
    return Allotment{*host_.engine.device, host_.budget_bytes, fit, &host_.engine.planner, reserve_again};
  };
  reconstruct(source, job, inputs, allot, notes, {send, host_.on_progress}, &calibrations_);
  host_.journal.choices.merge(notes.choices);
  host_.journal.warnings.merge(notes.warnings);
}

}  // namespace mrirecon
