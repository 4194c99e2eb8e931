#include "engine/method_options.hpp"

#include <algorithm>

#include "pipelines/pipeline.hpp"
#include "recon/regularisers/regulariser.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

/// Marks an option that only some pipelines obey. It counts as given once its variable differs from the default.
template <class Value>
Option optional_in(Option row, const Options& options, Value Options::*member) {
  row.is_given = [&options, member] { return options.*member != Options{}.*member; };
  return row;
}

Option sign_option(const char* name, std::optional<int>& value, const char* help) {
  const auto set = [&value](const std::string& text) {
    const double sign = parse_number(text).value_or(0);
    if (std::abs(sign) != 1) throw Error("must be -1 or 1");
    value = static_cast<int>(sign);
  };
  return {name, "{-1,1}", help, set};
}

Option pipeline_option(Options& options) {
  std::vector<std::string> words{"auto"};
  std::string help = "auto: picks one of the others, and says why";
  for (const Pipeline& pipeline : all_pipelines()) {
    words.emplace_back(pipeline.name);
    help += fmt::format("\n{}: {}", pipeline.name, pipeline.summary);
  }
  return word_option(
      "pipeline", words, [&options](const std::string& word) { options.pipeline = word; }, help, options.pipeline);
}

std::string regulariser_names(bool sparse) {
  std::vector<const char*> found;
  for (const Regulariser& each : all_regularisers()) {
    if (each.is_sparse() == sparse) found.push_back(each.name);
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

std::vector<RegularizerChoice> parse_regularizers(const std::string& text) {
  std::vector<RegularizerChoice> choices;
  const std::vector<std::string> terms = text == "auto" ? std::vector<std::string>() : split(text, ',');
  for (const std::string& term : terms) {
    const std::vector<std::string> parts = split(term, ':');
    const auto found = std::ranges::find(all_regularisers(), parts.front(), &Regulariser::name);
    const double lambda = parts.size() == 2 ? parse_number(parts.back()).value_or(-1) : -1;
    if (found == all_regularisers().end() || (!found->is_sparse() && terms.size() > 1) ||
        std::ranges::count(choices, parts.front(), &RegularizerChoice::name) > 0 ||
        (parts.size() > 1 && !(lambda >= 0 && lambda <= 1e6))) {
      throw Error("must be auto, one of {}, or a list from {}, such as wavelet,temporal-tv:0.01",
                  regulariser_names(false), regulariser_names(true));
    }
    choices.push_back({parts.front()});
    if (parts.size() == 2) choices.back().lambda = lambda;
  }
  return choices;
}

Option regularizer_option(Options& options) {
  return {
      .name = "regularizer",
      .value_name = "NAME[:X],...",
      .help = fmt::format(
          "For sense: one of {} (default: spectrum, but l2 with --lambda and smooth with --prior)\nFor cs: a sum of {} "
          "(default: wavelet), each with its own lambda if given",
          regulariser_names(false), regulariser_names(true)),
      .set = [&options](const std::string& text) { options.regularizers = parse_regularizers(text); },
      .is_list = true,
      .is_given = [&options] { return !options.regularizers.empty(); }};
}

OptionTable reconstruction_options(Options& o) {
  const OptionTable model{
      pipeline_option(o),
      number_option("virtual-coils", o.virtual_coils, Index{1}, limits::channels,
                    "Compress the channels to this many (default: to those that hold signal, and at least 8)"),
      optional_in(number_option("map-sets", o.map_sets, Index{1}, Index{2},
                                "Sets of coil maps for sense (default: 2 if the object folds over)"),
                  o, &Options::map_sets),
      optional_in(choice_option("combine", o.combination,
                                "Coil combination of direct and grappa (auto: maps with --coil-maps)"),
                  o, &Options::combination),
      choice_option("partial-fourier", o.partial_fourier,
                    "What fills the missing side of k-space (auto: pocs, but the phase is left as measured)"),
      regularizer_option(o),
      optional_in(number_option("lambda", o.lambda, 0.0F, 1e6F,
                                "The regulariser's strength, whatever the data's scale (default: follows the noise)"),
                  o, &Options::lambda)};
  const OptionTable output{
      optional_in(
          choice_option("voxel-basis", o.voxel_basis, "What a voxel is in the signal model of an iterative pipeline"),
          o, &Options::voxel_basis),
      flag_option("complex", o.keep_phase, "Keep the phase (default: magnitude)"),
      flag_option("snr-units", o.snr_units, "Divide each voxel by the standard deviation of its noise"),
      flag_option("g-factor", o.g_factor, "Write OUT_gfactor too: how much the reconstruction amplifies noise"),
      flag_option("leakage", o.leakage, "Write OUT_leakage too: what simultaneous slices leave in each other"),
      optional_in(
          number_option("replicas", o.replicas, 8, 100000,
                        "Reconstructions with added noise, for --snr-units and --g-factor (default: by the matrix)"),
          o, &Options::replicas)};
  return model + stopping_options(o) + fourier_options(o) + output;
}

OptionTable field_options(Options& o) {
  return {optional_in(choice_option("field-units", o.field_units,
                                    "The units of an image given with --field-map (auto: its sidecar's, or else hz)"),
                      o, &Options::field_units),
          sign_option("field-sign", o.reading.field_sign,
                      "Sign of f t in the stored samples' exponent (default: that of k.x)"),
          optional_in(number_option("echo-time", o.echo_time_ms, -1e4, 1e4,
                                    "Give the image the phase that it had this many ms before the echo"),
                      o, &Options::echo_time_ms),
          number_option("dwell", o.reading.dwell_us, 1e-3, 1e5, "Microseconds between samples, in place of the file's"),
          number_option("echo-spacing", o.reading.echo_spacing_ms, 1e-3, 1e3,
                        "Milliseconds between the lines of EPI, in place of the file's")};
}

Option axis_option(std::vector<AxisMove>& moves) {
  const auto set = [&moves](const std::string& text) {
    moves.clear();
    for (const std::string& term : split(text, ',')) {
      const std::vector<std::string> words = split(term, '=');
      const std::optional<Counter> from = value_of<Counter>(words.front());
      const std::optional<Counter> to = value_of<Counter>(words.back());
      if (words.size() != 2 || !from || !to || *to > Counter::set ||
          std::ranges::count(moves, *from, &AxisMove::from) > 0) {
        throw Error(
            "must be like segment=set,set=contrast: a counter (average, contrast, phase, repetition, set, segment or "
            "user_0 to user_7), each at most once, and then one of the first five");
      }
      moves.push_back({*from, *to});
    }
  };
  return {.name = "axis",
          .value_name = "COUNTER=AXIS,...",
          .help = "Read a counter as another, such as average=set or set=contrast",
          .set = set,
          .is_list = true};
}

OptionTable correction_options(Corrections& wanted) {
  return {
      choice_option("gradient-delays", wanted.gradient_delays, "Correct the delays of spokes and of Pulseq's EPI"),
      choice_option("ghosts", wanted.ghosts, "Correct the ghost of EPI, from its navigators or else its image"),
      choice_option("drift", wanted.drift, "Correct the drift of the frequency in an EPI series, from its navigators"),
      choice_option("echo-phases", wanted.echo_phases,
                    "Correct the phases of a turbo spin echo, from its phase-correction echoes"),
      choice_option("average-phases", wanted.average_phases, "Bring averages that would cancel into phase"),
      choice_option("shot-phases", wanted.shot_phases,
                    "Give each shot of EPI a phase of its own (auto: where it is diffusion-weighted)"),
      choice_option("blip-origin", wanted.blip_origin, "Where the blips between simultaneous slices leave no phase"),
      choice_option("spikes", wanted.spikes, "Remove spikes from the data and the noise scan")};
}

Option own_option(const OwnOption& own, Options& options) {
  using enum OwnOption::Kind;
  const auto set = [own, &options](const std::string& given) {
    auto& value = options.own[own.name];
    if (own.kind == flag) {
      value = parse_flag(given);
    } else if (own.kind == text) {
      value = given;
    } else {
      value = parse_bounded(given, own.least, own.most, own.kind == integer);
    }
  };
  return {.name = own.name,
          .value_name = own.kind == flag      ? ""
                        : own.kind == integer ? "N"
                        : own.kind == number  ? "X"
                                              : "TEXT",
          .help = own.help,
          .set = set,
          .is_given = [own, &options] {
            return own.kind == flag ? own.in<bool>(options) == true : options.own.contains(own.name);
          }};
}

OptionTable pipelines_own_options(Options& options) {
  OptionTable rows;
  for (const Pipeline& pipeline : all_pipelines()) {
    for (const OwnOption& own : pipeline.options) {
      if (std::ranges::count(rows, own.name, &Option::name) == 0) rows.push_back(own_option(own, options));
    }
  }
  return rows;
}

}  // namespace

OptionTable stopping_options(Options& options) {
  return {optional_in(number_option("iterations", options.iterations, 1, 100000,
                                    "The most iterations (default: 60, for cs 200, and for realtime 10)"),
                      options, &Options::iterations),
          optional_in(
              number_option(
                  "tolerance", options.tolerance, 0.0F, 1.0F,
                  "Relative residual to stop at (default: 0.0003, or less with little noise); 0 runs every iteration"),
              options, &Options::tolerance)};
}

OptionTable fourier_options(Options& options) {
  return {optional_in(number_option("accuracy", options.accuracy, 1e-6, 0.1,
                                    "Relative error allowed to the NUFFT and to the field's approximation"),
                      options, &Options::accuracy),
          optional_in(choice_option("fourier", options.fourier, "How the encoding operator is applied"), options,
                      &Options::fourier)};
}

OptionTable reading_options(ReadingOptions& reading) {
  return grouped("Reading",
                 {number_option("noise-dwell", reading.noise_dwell_us, 1e-3, 1e6,
                                "The noise scan's dwell time in microseconds, where its file is wrong"),
                  number_option("centre-line", reading.centre_line, Index{0}, Index{65535},
                                "The line counter at the centre of k-space"),
                  number_option("centre-partition", reading.centre_partition, Index{0}, Index{65535},
                                "The partition counter at the centre of k-space"),
                  number_option("spokes-per-frame", reading.spokes_per_frame, Index{1}, Index{1} << 20,
                                "Make a frame of every so many spokes, in the order acquired"),
                  number_option("motion-states", reading.motion_states, Index{2}, Index{64},
                                "Sort the spokes into this many states of the breathing"),
                  choice_option("breathing", reading.breathing,
                                "What tells the breathing (auto: a stored waveform, or else the data)"),
                  axis_option(reading.axes),
                  number_option("readout-oversampling", reading.readout_oversampling, 1.0, 16.0,
                                "The field of view that Cartesian readouts span, over the header's encoded one"),
                  number_option("multiband", reading.multiband, Index{1}, limits::multiband,
                                "The slices that are excited at once, in place of what the scan shows"),
                  number_option("caipi-shift", reading.caipi_shift, Index{1}, limits::caipi_shift,
                                "The shift between simultaneous slices, as N for 1/N of the field of view"),
                  choice_option("trajectory-units", reading.trajectory_units, "Units of the stored trajectory"),
                  choice_option("trajectory-columns", reading.trajectory_columns,
                                "The trajectory's coordinate columns; none places lines by their counters"),
                  sign_option("k-sign", reading.k_sign,
                              "Sign of k.x in the stored samples' exponent (default: 1 for Siemens, else -1)")}) +
         grouped("Corrections from the data", correction_options(reading.corrections));
}

OptionTable method_options(Options& options) {
  const OptionTable times{
      times_option("te", options.reading.echo_times_ms, "The echo time of each contrast, in place of the header's"),
      times_option("ti", options.reading.inversion_times_ms,
                   "The inversion time of each contrast, in place of the header's"),
      optional_in(
          number_option(
              "coefficients", options.coefficients, Index{2}, Index{16},
              "The size of the basis in which t1, t2 and mrf solve all contrasts together (default: by its error)"),
          options, &Options::coefficients)};
  return grouped("Reconstruction", reconstruction_options(options)) + grouped("Off-resonance", field_options(options)) +
         grouped("Maps", times) + grouped("For one pipeline", pipelines_own_options(options)) +
         reading_options(options.reading);
}

}  // namespace mrirecon
