#include "engine/job.hpp"

#include <algorithm>

#include "recon/checks/aliasing.hpp"
#include "recon/scan/shortfall.hpp"

namespace mrirecon {
namespace {

bool shapes_objective(const Options& options) {
  return options.lambda || options.map_sets || !options.sparsity.empty() ||
         options.regularizer != Regularizer::automatic || options.voxel_basis != VoxelBasis::point;
}

std::pair<std::string, std::string> pick_pipeline(const ScanLayout& layout, const Gaps& gaps, const SideInputs& inputs,
                                                  const Options& options) {
  if (!options.sparsity.empty()) return {"cs", "the regulariser is one of compressed sensing"};
  if (inputs.field_map) return {"b0", "a field map is given"};
  if (inputs.coil_maps != nullptr) return {"sense", "coil maps are given"};
  if (inputs.anatomy) return {"sense", "a prior is given"};
  if (shapes_objective(options)) return {"sense", "options of its objective are given"};
  if (!layout.cartesian) return {"sense", "the trajectory is not Cartesian"};
  if (!gaps.any) return {"direct", "the scan is Cartesian and skips no lines"};
  if (layout.roles.channels == 1) return {"direct", "one channel cannot fill in the skipped lines"};
  return {"sense", "the scan skips lines and has several channels"};
}

void check_field(const Job& job) {
  const std::string name = job.pipeline.name;
  if (name == "b0" && !job.has_field) {
    throw Error("the b0 pipeline needs a field map: give --field-map an image in Hz, or a multi-echo scan");
  }
  if (name == "fieldmap" && job.options.field_units != FieldUnits::hertz)
    throw Error("--field-units is for an image given with --field-map; the fieldmap pipeline writes Hz");
  if (job.has_field && (job.pipeline.fills_lines || name == "fieldmap")) {
    throw Error("the {} pipeline cannot use --field-map; b0, cs and direct do", name);
  }
}

void resolve_sparsity(Job& job) {
  Options& options = job.options;
  const std::string name = job.pipeline.name;
  if (name == "cs" && options.sparsity.empty()) options.sparsity = {{Sparsity::wavelet}};
  if (options.sparsity.empty()) return;
  if (name == "sense" || name == "b0")
    throw Error("--regularizer {} is for --pipeline cs", name_of(options.sparsity.front().kind));
  if (!job.pipeline.iterative && job.pipeline.maps == nullptr) return options.sparsity.clear();
  if (options.regularizer != Regularizer::automatic || job.has_prior)
    throw Error("compressed sensing takes neither --prior nor --regularizer l2 or smooth; use --pipeline sense");
  if (options.measures_noise())
    throw Error("--snr-units and --g-factor mean nothing under compressed sensing, which is not linear");
  if (options.favours(Sparsity::temporal_variation) && job.pipeline.maps != nullptr)
    throw Error("--regularizer temporal-tv is for --pipeline cs; llr ties the contrasts of a map together");
}

void group_images(Job& job, const ScanSource& source) {
  const Options& options = job.options;
  const bool in_time = options.favours(Sparsity::temporal_variation);
  job.grouping = job.pipeline.maps != nullptr ? Grouping::contrasts
                 : in_time                    ? Grouping::time
                 : options.couples_frames()   ? Grouping::contrasts_and_time
                                              : Grouping::none;
  job.batches = plan_batches(source, job.layout, job.grouping);
  if (options.couples_frames() && job.images_at_once() < 2) {
    throw Error("--regularizer {} of a slice, and the scan has one{}",
                in_time ? "temporal-tv needs several repetitions or phases" : "llr needs several images",
                job.layout.cartesian ? "" : "; --spokes-per-frame divides it into frames");
  }
}

/// A map is made from complex images with common coil maps, which are unfolded if they need it.
void prepare_for_maps(Job& job, const Gaps& gaps) {
  Options& options = job.options;
  if (options.measures_noise())
    throw Error("--snr-units and --g-factor are for images, not for the {} pipeline", job.pipeline.name);
  if (options.map_sets == 2 || options.combination == Combination::root_sum_of_squares)
    throw Error("the {} pipeline needs the phase, which --map-sets 2 and --combine rss lose", job.pipeline.name);
  job.pipeline.iterative = !job.layout.cartesian || (gaps.any && job.channels > 1) || !options.sparsity.empty() ||
                           job.has_field || job.has_prior;
  options.keep_phase = true;
  options.combination = Combination::maps;
  options.map_sets = 1;
}

void resolve_options(Job& job) {
  Options& options = job.options;
  if (job.has_prior && (!job.pipeline.iterative || options.regularizer == Regularizer::l2)) {
    throw Error(
        "--prior shapes the smoothness penalty of an iterative pipeline; use --pipeline sense, without --regularizer "
        "l2");
  }
  if (job.has_maps && !job.pipeline.iterative && options.combination == Combination::root_sum_of_squares) {
    throw Error("--combine rss does not combine by coil maps; leave out one of it and --coil-maps");
  }
  if (options.regularizer == Regularizer::automatic)
    options.regularizer = job.has_prior ? Regularizer::smooth : Regularizer::l2;
  if (job.pipeline.fills_lines && !job.layout.cartesian)
    throw Error("GRAPPA needs Cartesian or EPI lines; use --pipeline sense");
  // Two sets are defined only up to a mixing in each voxel, so differences between voxels mean nothing.
  if (!job.pipeline.iterative || job.has_maps || job.has_field || job.channels < 2 ||
      options.regularizer != Regularizer::l2 || !options.sparsity.empty()) {
    if (options.map_sets == 2)
      throw Error(
          "--map-sets 2 needs --pipeline sense with the l2 regulariser, several channels, estimated maps and no field "
          "map");
    options.map_sets = 1;
  }
  if (options.fourier == FourierMethod::automatic) options.fourier = FourierMethod::toeplitz;
  // Cartesian data go through the FFT, so only the choice of a kernel or none is left.
  if (job.layout.cartesian && !(job.has_field && options.fourier == FourierMethod::exact))
    options.fourier = is_toeplitz(options.fourier) ? FourierMethod::toeplitz : FourierMethod::nufft;
  if (!job.pipeline.iterative) options.voxel_basis = VoxelBasis::point;
  // A coarser kernel can be indefinite by more than lambda makes up for.
  if (job.embeds_toeplitz()) options.accuracy = std::min(options.accuracy, Options{}.accuracy);
}

std::vector<Series> series_of(const Job& job, const ScanHeader& header) {
  if (job.pipeline.maps != nullptr) {
    std::vector<Series> maps = job.pipeline.maps(header, job.layout);
    for (Series& map : maps) {
      map.fits_contrasts = true;
      for (const FrameKey& key : job.layout.frames) {
        if (map.frames.empty() || map.frames.back() != key.but_contrast()) map.frames.push_back(key.but_contrast());
      }
    }
    return maps;
  }
  const Options& options = job.options;
  std::vector<Series> series{{"", job.pipeline.name, options.keep_phase ? Values::complex : Values::magnitude,
                              options.snr_units ? "1" : "", job.layout.frames}};
  if (options.snr_units) series.front().description += ", SNR units";
  if (options.g_factor) series.push_back({"gfactor", "g-factor", Values::real, "1", job.layout.frames});
  return series;
}

/// `given` are the options before any automatic choice.
void warn_of_idle_options(const Job& job, Options given, Journal& journal) {
  const std::string name = job.pipeline.name;
  if (job.pipeline.fills_lines) given.lambda.reset();
  if (!job.pipeline.iterative && shapes_objective(given)) {
    journal.warn(
        "options",
        fmt::format("the options of an iterative objective, such as --regularizer, have no effect on the {} pipeline",
                    name));
  }
  const auto warn_if = [&](bool idle, const char* option, const char* when) {
    if (idle) journal.warn(option, fmt::format("--{} has no effect {}", option, when));
  };
  warn_if(given.iterations && !job.pipeline.iterative, "iterations", "on a pipeline that does not iterate");
  warn_if(given.tolerance != Options{}.tolerance && !job.pipeline.iterative, "tolerance",
          "on a pipeline that does not iterate");
  warn_if(
      given.fourier != FourierMethod::automatic && job.layout.cartesian && !job.pipeline.iterative && !job.has_field,
      "fourier", "on a plain FFT");
  warn_if(given.accuracy != Options{}.accuracy && job.layout.cartesian && !job.has_field, "accuracy",
          "on a Cartesian scan without a field map");
  warn_if(given.look_locker && name != "t1", "look-locker", "but on the t1 pipeline");
  warn_if(given.field_units != FieldUnits::hertz && !job.has_field, "field-units", "without a field map");
  warn_if(given.echo_time_ms != 0 && !job.has_field, "echo-time", "without a field map");
  warn_if(given.smoothing && name != "fieldmap", "smoothing", "but on a field map that this run estimates");
  warn_if(given.replicas && !given.measures_noise(), "replicas", "without --snr-units or --g-factor");
  warn_if(given.combination == Combination::root_sum_of_squares && job.pipeline.iterative, "combine",
          "on an iterative pipeline, which combines by coil maps");
}

/// A header may list more times than were acquired. From the user, they are more likely decimals written with commas.
void warn_of_surplus_times(const Job& job, Journal& journal) {
  const std::size_t contrasts = std::ranges::max(job.layout.frames, {}, &FrameKey::contrast).contrast + 1;
  const ReadingOptions& reading = job.options.reading;
  for (const auto& [option, given] :
       {std::pair{"--te", reading.echo_times_ms.size()}, std::pair{"--ti", reading.inversion_times_ms.size()}}) {
    if (given <= contrasts) continue;
    journal.warn("surplus times", fmt::format("{} gives {} times for {} contrasts, and only the first are used; commas "
                                              "part the times, and decimals take a point",
                                              option, given, contrasts));
  }
}

}  // namespace

bool needs_whole_scan(const Options& options) {
  const auto makes_maps = [&](const Pipeline& pipeline) {
    return options.pipeline == pipeline.name && pipeline.maps != nullptr;
  };
  return options.couples_frames() || options.reading.spokes_per_frame ||
         std::ranges::any_of(all_pipelines(), makes_maps);
}

Job plan_job(ScanSource& source, const Options& options, const SideInputs& inputs, Journal& journal) {
  Job job{options, survey_scan(source, options.reading, journal)};

  job.readouts = std::ssize(source.index);
  job.channels = options.channels_kept(job.layout.roles.channels);
  job.has_maps = inputs.coil_maps != nullptr;
  job.has_prior = inputs.anatomy != nullptr;
  job.has_field = inputs.field_map != nullptr;

  const Gaps gaps = find_gaps(source, job.layout, options.pipeline == "cs" || !options.sparsity.empty());
  std::string name = options.pipeline;
  if (name == "auto") std::tie(name, job.reason) = pick_pipeline(job.layout, gaps, inputs, options);
  const auto pipelines = all_pipelines();
  const auto found = std::ranges::find(pipelines, name, &Pipeline::name);
  if (found == pipelines.end()) throw Error("there is no pipeline '{}'", name);
  job.pipeline = *found;
  check_field(job);
  resolve_sparsity(job);
  if (job.pipeline.maps != nullptr) prepare_for_maps(job, gaps);
  job.series = series_of(job, source.header);
  group_images(job, source);
  journal.note("pipeline", name);
  if (!job.reason.empty()) journal.note("pipeline_reason", job.reason);
  if (job.layout.cartesian) journal.note("acceleration", gaps.net_acceleration);

  warn_of_idle_options(job, options, journal);
  resolve_options(job);
  if (job.has_field) journal.note("field_units", name_of(options.field_units));
  if (!job.layout.cartesian || job.has_field) journal.note("accuracy", job.options.accuracy);
  job.estimates_maps = job.uses_maps() && !job.has_maps && job.channels > 1;
  if (job.pipeline.maps != nullptr) warn_of_surplus_times(job, journal);
  warn_of_gaps(job, gaps, journal);
  ShortfallWatch().add(source, job.layout, journal);
  return job;
}

}  // namespace mrirecon
