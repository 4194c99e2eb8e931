#include "engine/job.hpp"

#include <algorithm>

#include "engine/method_options.hpp"
#include "recon/assembly/profile_map.hpp"
#include "recon/calibration/map_phase.hpp"
#include "recon/regularisers/regulariser.hpp"
#include "recon/scan/overhang.hpp"
#include "recon/scan/shortfall.hpp"

namespace mrirecon {
namespace {

/// Past this many terms times voxels the Toeplitz kernels of a field would take over 10 GiB, and the normal form goes
/// through the samples. The limit is the same on every machine, so that the memory does not change an image.
constexpr Index most_kernel_voxels = Index{1} << 28;

bool any_regulariser(const Options& options, bool (*test)(const Regulariser&)) {
  return std::ranges::any_of(options.regularizers,
                             [&](const RegularizerChoice& choice) { return test(choice.regulariser()); });
}

/// The name of a pipeline, and the reason for it.
using Pick = std::pair<std::string, std::string>;

/// The pipeline that `auto` takes for a model of the signal, if one is given. No survey of the scan changes that.
std::optional<Pick> pick_by_signal_model(const SideInputs& inputs) {
  if (inputs.basis) return Pick{"subspace", "a basis is given"};
  if (inputs.schedule || inputs.dictionary) return Pick{"mrf", "a schedule or a dictionary is given"};
  return std::nullopt;
}

/// The pipeline that `auto` takes otherwise.
Pick pick_by_scan(const ScanLayout& layout, const Gaps& gaps, const SideInputs& inputs, const Options& options) {
  if (layout.motion_states > 1 && options.regularizers.empty() && !inputs.anatomy)
    return {"cs", "the motion states are solved together"};
  if (any_regulariser(options, [](const Regulariser& each) { return each.is_sparse(); }))
    return {"cs", "the regulariser is one of compressed sensing"};
  if (inputs.field_map) return {"b0", "a field map is given"};
  if (inputs.coil_maps != nullptr) return {"sense", "coil maps are given"};
  if (inputs.anatomy) return {"sense", "a prior is given"};
  if (options.lambda || options.map_sets || !options.regularizers.empty() || options.voxel_basis != VoxelBasis::point)
    return {"sense", "options of its objective are given"};
  if (layout.roles.multiband > 1) return {"sense", "several slices are excited at once"};
  if (layout.has_shot_phases()) return {"sense", "the shots have phases of their own"};
  if (!layout.cartesian) return {"sense", "the trajectory is not Cartesian"};
  if (!gaps.any) return {"direct", "the scan is Cartesian and skips no lines"};
  if (layout.roles.channels == 1) return {"direct", "one channel cannot fill in the skipped lines"};
  return {"sense", "the scan skips lines and has several channels"};
}

void check_field_use(const Pipeline& pipeline, bool has_field) {
  if (pipeline.field_map == FieldMapUse::required && !has_field)
    throw Error("the {} pipeline needs a field map: give --field-map an image in Hz, or a multi-echo scan",
                pipeline.name);
  if (pipeline.field_map == FieldMapUse::refused && has_field)
    throw Error("the {} pipeline cannot use --field-map; b0, cs and direct do", pipeline.name);
}

/// An option is obeyed, or else the user is told. Those without which the image would be another are refused.
void check_options(const Job& job, const Request& request) {
  const Needs& needs = job.method.needs;
  if (request.has_prior && !needs.options.contains("prior"))
    throw Error("--prior shapes the smoothness penalty of an iterative pipeline; use --pipeline sense");
  if (request.options.map_sets == 2 && needs.calibration.map_sets != 2)
    throw Error(
        "--map-sets 2 needs --pipeline sense with the l2 regulariser, several channels, estimated maps, and no field "
        "map, simultaneous slices or shot phases");

  const SideInputs& inputs = request.inputs;
  for (const auto& file : {std::pair("basis", inputs.basis != nullptr),
                           {"schedule", inputs.schedule != nullptr},
                           {"dictionary", inputs.dictionary != nullptr}}) {
    if (file.second && !needs.options.contains(file.first))
      throw Error("the {} pipeline cannot use --{}", request.pipeline, file.first);
  }

  std::set<std::string> obeyed = needs.options;
  for (const OwnOption& own : job.pipeline->options) obeyed.insert(own.name);
  if (request.has_field) obeyed.insert({"field-units", "echo-time"});
  if (request.options.measures_noise()) obeyed.insert("replicas");
  Options given = request.options;
  for (const Option& row : method_options(given)) {
    if (!row.is_given || !row.is_given() || obeyed.contains(row.name)) continue;
    request.journal.warn(row.name, fmt::format("--{} has no effect on the {} pipeline with this scan and these options",
                                               row.name, request.pipeline));
  }
}

/// The last repetition of each slice that a stream has seen when it makes that slice's first image.
std::vector<std::uint16_t> repetitions_in_sight(const Job& job, const ScanSource& source, const Options& options) {
  const Grouping grouping = job.method.needs.grouping;
  const bool sees_all = grouping != Grouping::in_order && needs_whole_scan(options);
  std::vector<std::uint16_t> last(job.layout.slices.size(), UINT16_MAX);
  for (std::size_t i = 0; !sees_all && i < job.batches.size(); ++i) {
    const BatchPlan& batch = job.batches[i];
    if (i > 0 && job.batches[i - 1].slice == batch.slice) continue;
    last[batch.slice] = batch.images.front().repetition;
    if (!job.calibration.reads_acs(job.layout.roles.channels)) continue;
    for (const Index readout : batch.calibration->acs)
      last[batch.slice] = std::max(last[batch.slice], source.index[readout].counters.repetition);
  }
  return last;
}

void place_field(Job& job, const SideInputs& inputs, const Options& options, Journal& journal) {
  const FieldUnits units = options.field_units != FieldUnits::automatic ? options.field_units : inputs.field_units;
  job.field_doubts = {!options.reading.field_sign, units == FieldUnits::automatic};
  journal.note("field_units", name_of(job.field_doubts.units ? FieldUnits::hertz : units));
  double range_hz = 0;
  double largest_hz = 0;
  for (Index slice = 0; slice < std::ssize(job.layout.slices); ++slice) {
    job.field_maps.push_back(
        std::make_shared<std::vector<float>>(field_for_slice(inputs.field_map, units, job.layout, slice, journal)));
    const auto ends = std::ranges::minmax(*job.field_maps.back());
    range_hz = std::max(range_hz, double{ends.max} - ends.min);
    largest_hz = std::max<double>({largest_hz, ends.max, -ends.min});
  }
  if (job.field_doubts.units) check_field_range(largest_hz);
  const Needs& needs = job.method.needs;
  job.calibration.times = job.outline.times;
  job.field_design =
      FieldModel::bounding_design(range_hz, job.outline.times, needs.fourier, needs.calibration.normal_operator);
  if (job.field_design->normal.terms() * voxels(job.layout.solved) > most_kernel_voxels) {
    job.field_design->normal = {};
    job.calibration.needs.normal_operator = false;
  }
}

}  // namespace

Index Job::images_read_at_once() const {
  return std::ssize(
      std::ranges::max_element(batches, {}, [](const BatchPlan& batch) { return batch.images.size(); })->images);
}

bool needs_whole_scan(const Options& options) {
  const Pipeline* pipeline = find_pipeline(options.pipeline);
  return (pipeline != nullptr && pipeline->fits) || options.reading.spokes_per_frame || options.reading.motion_states ||
         !options.reading.axes.empty() ||
         any_regulariser(options, [](const Regulariser& each) { return couples(each.grouping); });
}

Job plan_job(ScanSource& source, const Options& options, const SideInputs& inputs, Journal& journal,
             EarlierParts* earlier) {
  const std::optional<Pick> known =
      options.pipeline == "auto" ? pick_by_signal_model(inputs) : Pick{options.pipeline, ""};
  ReadingOptions reading = options.reading;
  if (const Pipeline* named = known ? find_pipeline(known->first) : nullptr) reading.fitted_contrasts = named->fits;
  Job job{survey_scan(source, reading, journal)};
  ScanLayout& layout = job.layout;
  if (earlier == nullptr) {
    Census census;
    census.add(source, layout);
    census.refuse_unplaced_readouts();
    if (!reading.multiband) census.refuse_multiband(true);
    census.warn_of_missing(journal);
  }
  EarlierParts none;
  EarlierParts& settled = earlier != nullptr ? *earlier : none;
  if (!settled.profile_maps) settled.profile_maps = std::make_shared<ProfileMaps>();
  job.profile_maps = settled.profile_maps;
  job.readouts = std::ssize(source.index);
  job.noise_dwell_us = options.reading.noise_dwell_us;
  job.gaps = find_gaps(source, layout);

  std::string name;
  std::tie(name, job.reason) = known ? *known : pick_by_scan(layout, job.gaps, inputs, options);
  job.pipeline = find_pipeline(name);
  if (job.pipeline == nullptr) throw Error("there is no pipeline '{}'", name);
  const Request request{job.pipeline->name,
                        options,
                        source,
                        layout,
                        journal,
                        job.gaps,
                        options.channels_kept(layout.roles.channels),
                        inputs.coil_maps != nullptr,
                        inputs.anatomy != nullptr,
                        inputs.field_map != nullptr,
                        inputs};
  check_field_use(*job.pipeline, request.has_field);
  job.method = job.pipeline->method(request);
  check_options(job, request);
  if (job.method.needs.pools_contrasts) pool_contrasts(layout);
  if (request.has_maps) check_coil_maps(*inputs.coil_maps, layout, journal);

  const Needs& needs = job.method.needs;
  // Supplied maps leave little to gain, and the user expects them to be used as they are.
  const Compression compression{request.channels, needs.compresses && !options.virtual_coils && !request.has_maps};
  job.calibration = {needs.calibration, compression, couples(needs.grouping), {}, request.has_maps, request.has_prior};
  if (needs.keeps_oversampling) {
    layout.grid.image = layout.solved;
    for (Slice& slice : layout.slices) slice.geometry.matrix = layout.solved;
  }
  if (needs.fits_data && !request.has_maps) widen_for_overhang(source, layout, journal);
  if (options.keep_phase && job.calibration.map_origin() == CoilMaps::Origin::estimated) {
    if (settled.phase_reference.empty()) settled.phase_reference = phase_reference_of(source, layout);
    job.calibration.phase_reference = settled.phase_reference;
  }
  job.batches = plan_batches(source, layout, needs.grouping);
  if (job.batches.empty()) throw Error("every imaging readout of the scan is zero");
  if (!layout.cartesian)
    correct_delays(source, layout, repetitions_in_sight(job, source, options), settled.delays, journal);
  job.outline = outline_batches(source, layout, job.batches, request.has_field);
  if (request.has_field) place_field(job, inputs, options, journal);
  warn_of_short_repetitions(source, layout, journal);

  journal.note("pipeline", name);
  if (!job.reason.empty()) journal.note("pipeline_reason", job.reason);
  if (layout.cartesian) journal.note("acceleration", job.gaps.net_acceleration);
  if (!layout.cartesian || request.has_field) journal.note("accuracy", needs.fourier.accuracy);
  if (!compression.is_automatic || !compression.may_apply(request.channels))
    journal.note("virtual_coils", request.channels);
  return job;
}

void continue_job(Job& job, ScanSource& source, const ReadingOptions& reading) {
  override_timing(source, reading);
  Slice& slice = job.layout.slices.front();
  slice.images.clear();
  slice.moves = true;
  for (Index i = 0; i < std::ssize(source.index); ++i) {
    const AcquisitionHeader& readout = source.index[i];
    if (readout.channels != job.layout.roles.channels || readout.kept_samples() <= 0)
      throw Error("a readout is empty, or has other channels than the first frame's");
    slice.images[FrameKey::of(readout.counters)].push_back(i);
  }
  const std::shared_ptr<const CalibrationPlan> first = job.batches.front().calibration;
  job.layout.frames.clear();
  job.batches.clear();
  for (const auto& image : slice.images) {
    job.layout.frames.push_back(image.first);
    job.batches.push_back({0, {image.first}, first});
  }
  for (Series& series : job.method.series) series.frames = job.layout.frames;
}

}  // namespace mrirecon
