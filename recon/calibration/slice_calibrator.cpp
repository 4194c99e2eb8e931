#include "recon/calibration/slice_calibrator.hpp"

#include <algorithm>

#include "recon/assembly/averages.hpp"
#include "recon/calibration/acs.hpp"
#include "recon/calibration/pooled_centre.hpp"
#include "recon/operators/off_resonance.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {

using MapOrigin = CoilMaps::Origin;

Batch SliceCalibrator::read_first(Assembler& assembler, const BatchPlan& plan) {
  const ScanLayout& layout = assembler.layout;
  if (whitening_) mixer_ = whitening_->mixer;
  bool has_compressed = !settings_.compression.may_apply(layout.roles.channels);
  const auto mixer_for = [&](const Frame& acs) {
    if (std::exchange(has_compressed, true)) return mixer();
    if (auto principal = principal_channels(acs, layout.conjugate, mixer(), settings_.compression, assembler.journal))
      mixer_ = std::move(principal);
    return mixer();
  };
  const Slice& slice = layout.slices[plan.slice];
  const CalibrationPlan& calibration = *plan.calibration;
  const bool is_image = slice.images.contains(calibration.key) && calibration.acs == slice.images.at(calibration.key);
  // Averages that are kept apart may have lost the lines that only one of them has.
  const bool is_first_frame =
      is_image && calibration.key == plan.images.front() && split_averages(assembler.source, calibration.acs).empty() &&
      shots_kept_apart(assembler.source, layout, slice, calibration.key, field_map_ != nullptr).empty();
  const bool is_needed = settings_.map_origin() == MapOrigin::estimated;
  if (is_needed && is_image && slice.with_shot_phases.contains(calibration.key)) {
    throw Error(
        "the shots of every image have phases of their own, so none can give the coil maps; the scan needs an image "
        "with b = 0, a reference scan or --coil-maps");
  }
  if (settings_.reads_acs(layout.roles.channels) && !is_first_frame) {
    acs_ = assembler.assemble_frame(calibration.acs, mixer_for,
                                    is_image ? slice.shares_of(calibration.key) : std::span<const float>());
  }
  return assembler.assemble(plan, whitening_, mixer_for);
}

Batch SliceCalibrator::read(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs) {
  if (std::exchange(has_read_, true)) {
    Batch batch = assembler.assemble(plan, whitening_, [&](const Frame& /*first*/) { return mixer(); });
    batch.image_scale *= supplied_.gain;
    return batch;
  }
  whitening_ = assembler.whitening();
  if (whitening_) known_.whitening = whitening_->mixer;
  Batch batch = read_first(assembler, plan);
  if (const Frame& acs = acs_ ? *acs_ : batch.frames.front();
      acs.sampling->is_pooled() && settings_.map_origin() == MapOrigin::estimated) {
    const bool is_separate = is_reference(assembler.source.index[plan.calibration->acs.front()]) &&
                             !assembler.layout.roles.embedded_calibration;
    acs_ = centre_of_pool(*host_, acs, is_separate ? Curves{} : settings_.needs.basis);
  }
  begin(assembler, plan, batch, inputs);
  batch.image_scale *= supplied_.gain;
  return batch;
}

void SliceCalibrator::begin(Assembler& assembler, const BatchPlan& plan, const Batch& batch, const SideInputs& inputs) {
  Journal& journal = assembler.journal;
  shape_ = batch.shape;
  journal.note("virtual_coils", batch.channels);
  if (std::vector<Complex>& reference = settings_.phase_reference; mixer_ && !reference.empty()) {
    mixer_->apply(reference.data(), reference.data(), 1);
    reference.resize(mixer_->outputs);
  }
  if (settings_.map_origin() == MapOrigin::supplied)
    supplied_ = maps_for_slice(*inputs.coil_maps, assembler.layout, plan.slice, mixer());
  if (settings_.map_origin() == MapOrigin::supplied && inputs.coil_background != nullptr) {
    const SliceMaps own = maps_for_slice(*inputs.coil_background, assembler.layout, plan.slice, nullptr);
    for (const Complex weight : own.values) supplied_.background.push_back(magnitude(weight));
  }
  if (inputs.anatomy) known_.anatomy = place_on_slice(inputs.anatomy, assembler.layout, plan.slice, journal);
  if (settings_.map_origin() == MapOrigin::estimated && !field_map_ && assembler.layout.cartesian) {
    const auto host = open_cpu();
    FourierPlanner planner(*host);
    Context on_host{*host, journal, planner};
    journal.timed("coil_maps", [&] {
      find_blocks(assembler, plan, batch, on_host);
      subspace_ = espirit_series(*usual_.blocks, shape_);
    });
  }
}

void SliceCalibrator::take_reference(Assembler& assembler, Index slice, Frame reference, const ChannelMixer* mixer,
                                     const SideInputs& inputs) {
  if (mixer != nullptr) mixer_ = *mixer;
  const Batch no_frames{reference.sampling->shape, reference.channels, slice};
  acs_ = std::move(reference);
  begin(assembler, {slice, {}, std::make_shared<CalibrationPlan>()}, no_frames, inputs);
}

const Calibration& SliceCalibrator::calibration_for(Assembler& assembler, std::span<const Frame> frames,
                                                    Context& context) {
  if (!is_prepared_) context.timed("coil_maps", [&] { prepare(assembler, {}, {}, context); });
  use_blocks(usual_.blocks, context, {});
  context.journal.timed("plan", [&] { use_times(times_for(frames), context); });
  return known_;
}

std::vector<Volumes> SliceCalibrator::blocks_of(
    Assembler& assembler, const Batch& batch, const std::vector<FrameKey>& images,
    const std::function<std::optional<Volumes>(const Frame&)>& block_of) const {
  const Slice& slice = assembler.layout.slices[batch.slice];
  std::vector<Volumes> blocks;
  for (const FrameKey& key : images) {
    const auto label = std::ranges::find(batch.labels, key, &FrameLabel::key);
    std::optional<Frame> other;
    if (label == batch.labels.end())
      other = assembler.assemble_frame(
          slice.images.at(key), [&](const Frame& /*frame*/) { return mixer(); }, slice.shares_of(key));
    if (auto block = block_of(other ? *other : batch.frames[label - batch.labels.begin()]))
      blocks.push_back(std::move(*block));
  }
  return blocks;
}

void SliceCalibrator::use_blocks(const Blocks& blocks, Context& context,
                                 const std::function<void()>& before_second_set) {
  if (blocks == current_) return;
  context.journal.note("coil_maps", "espirit");
  context.journal.count("coil_map_estimates");
  known_.maps = {};
  known_.maps = context.timed("coil_maps", [&] {
    std::optional<SignalSubspace> subspace = std::exchange(subspace_, std::nullopt);
    if (!subspace || blocks != usual_.blocks) subspace = espirit_series(*blocks, shape_);
    return espirit_maps(
        context.device, *subspace, blocks->front(), shape_,
        {settings_.needs.map_sets, may_fold_, before_second_set, settings_.phase_reference, settings_.share},
        context.journal);
  });
  current_ = blocks;
}

void SliceCalibrator::use_times(const TimeSpan& times, Context& context) {
  if (!field_map_ || (known_.field && known_.field->span() == times)) return;
  known_.field = std::make_shared<FieldModel>(context.device, shape_, field_map_, times, context.planner.settings(),
                                              settings_.needs.normal_operator, context.journal);
}

void SliceCalibrator::find_blocks(Assembler& assembler, const BatchPlan& plan, const Batch& batch, Context& context) {
  const Frame& acs = acs_ ? *acs_ : batch.frames.front();
  // Only Cartesian lines fold an object onto itself, and with a field map there is no second set to offer.
  may_fold_ = acs.sampling->is_cartesian();
  const Volumes first = acs_block(acs, context);
  std::vector<Volumes> seen = blocks_of(assembler, batch, plan.calibration->companions, [&](const Frame& frame) {
    return companion_block(frame, first.shape, context);
  });
  usual_.blocks = std::make_shared<std::vector<Volumes>>(with_differences(first, seen));
  seen.push_back(first);
  tissue_ = tissue_in(seen);
  if (acs.sampling->is_cartesian()) filler_.emplace(acs, first);
}

void SliceCalibrator::prepare(Assembler& assembler, const BatchPlan& plan, const Batch& batch, Context& context) {
  const Frame& acs = acs_ ? *acs_ : batch.frames.front();
  usual_.times = settings_.times;
  if (settings_.needs.block_of != nullptr) known_.block = settings_.needs.block_of(acs);

  if (settings_.map_origin() == MapOrigin::supplied) {
    context.journal.note("coil_maps", "supplied");
    known_.maps = supplied_maps(context.device, supplied_, voxels(shape_), settings_.share);
  } else if (settings_.map_origin() == MapOrigin::single_channel) {
    context.journal.note("coil_maps", "single channel");
    known_.maps = unit_map(context.device, shape_);
  } else if (settings_.map_origin() == MapOrigin::estimated && field_map_) {
    // Off-resonance moves signal away from the sensitivities that it was seen with.
    usual_.times = usual_.times.joined(TimeSpan::of(acs.sampling->times_s));
    use_times(usual_.times, context);
    const auto host = open_cpu();
    const Frame on_resonance = demodulated(acs, context.planner.plan({&acs, 1}).front(), known_.field, *host);
    usual_.blocks = std::make_shared<std::vector<Volumes>>(1, acs_block(on_resonance, context));
  } else if (settings_.map_origin() == MapOrigin::estimated && !usual_.blocks) {
    find_blocks(assembler, plan, batch, context);
  }
  acs_.reset();
  supplied_ = {{}, supplied_.gain};
  is_prepared_ = true;
}

SliceCalibrator::Blocks SliceCalibrator::blocks_for(Assembler& assembler, const BatchPlan& plan, const Batch& batch,
                                                    std::uint16_t repetition, Context& context) {
  if (tissue_.empty() || settings_.couples_frames) return usual_.blocks;
  if (latest_ && latest_->first == repetition) return latest_->second;
  const ScanSource& source = assembler.source;
  const ScanLayout& layout = assembler.layout;
  const Slice& slice = layout.slices[plan.slice];
  const Volumes& first = usual_.blocks->front();
  std::vector<Volumes> own;
  if (repetition != plan.calibration->key.repetition) {
    own = blocks_of(assembler, batch, companions_in(source, layout, slice, repetition, plan.calibration->acs),
                    [&](const Frame& frame) { return companion_block(frame, first.shape, context); });
  }
  const bool is_filled = own.empty() && filler_;
  if (is_filled) {
    const auto lacks_centre = [&](const Readouts& image) { return !has_centre(source, layout, image, 6); };
    own = blocks_of(assembler, batch, images_in(slice, repetition, lacks_centre),
                    [&](const Frame& frame) { return filler_->block_of(frame); });
  }
  const bool is_new = !own.empty() && shows_new_tissue(tissue_in(own), tissue_);
  if (is_new && is_filled) {
    context.journal.warn("late tissue",
                         "an undersampled image shows tissue where the calibration saw none; the coils' profiles are "
                         "extrapolated to it, so its brightness is less sure the further out it lies");
  }
  latest_ = {repetition, is_new ? std::make_shared<std::vector<Volumes>>(with_differences(first, own)) : usual_.blocks};
  return latest_->second;
}

TimeSpan SliceCalibrator::times_for(std::span<const Frame> frames) const {
  TimeSpan times = usual_.times;
  if (!field_map_) return times;
  for (const Frame& frame : frames) {
    for (const Frame& part : frame.parts()) times = times.joined(TimeSpan::of(part.sampling->times_s));
  }
  // The tables reach a little past their span, which covers an echo that jitters by a sample.
  return times.length_s() <= 1.005 * usual_.times.length_s() ? usual_.times : times;
}

void SliceCalibrator::calibrate(Assembler& assembler, const BatchPlan& plan, Batch batch, Context& context,
                                const std::function<void()>& before_second_set, const Use& use) {
  const Index count = std::ssize(batch.frames);
  std::vector<Sources> sources;
  context.timed("coil_maps", [&] {
    if (!is_prepared_) prepare(assembler, plan, batch, context);
    const TimeSpan of_all = settings_.couples_frames ? times_for(batch.frames) : TimeSpan{};
    for (Index f = 0; f < count; ++f) {
      sources.push_back({blocks_for(assembler, plan, batch, batch.labels[f].key.repetition, context),
                         settings_.couples_frames ? of_all : times_for({&batch.frames[f], 1})});
    }
  });

  known_.share = settings_.share;
  for (Index f = 0; settings_.share != nullptr && f < count; ++f) {
    keep_own_channels(*host_, *settings_.share, batch.frames[f]);
    batch.channels = batch.frames[f].channels;
  }

  for (Index first = 0, end = 0; first < count; first = end) {
    while (end < count && sources[end] == sources[first]) ++end;
    use_blocks(sources[first].blocks, context, before_second_set);
    context.journal.timed("plan", [&] { use_times(sources[first].times, context); });
    use(batch.take(first, end - first), known_);
  }
}

double SliceCalibrator::held_bytes() const {
  const std::size_t images = (known_.anatomy ? known_.anatomy->size() : 0) + (field_map_ ? field_map_->size() : 0);
  const std::size_t block = known_.block ? known_.block->values.size() : 0;
  return static_cast<double>(known_.maps.sensitivities.bytes() + known_.maps.background.bytes() +
                             images * sizeof(float) + block * sizeof(Complex));
}

}  // namespace mrirecon
