#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <regex>

#include "commands.hpp"
#include "console.hpp"
#include "io/report.hpp"
#include "pipelines/pipeline.hpp"
#include "primitives/tuning/timings.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

constexpr const char* examples = R"(Examples:
  mrirecon scan.h5                                 pick a pipeline, and write scan_PIPELINE.nii.gz
  mrirecon --pipeline sense scan.h5 -o image.png   CG-SENSE, to a picture
  mrirecon scan.h5 --device cuda --report run.json on the GPU, with a record of every choice
  mrirecon ksp.cfl --trajectory traj.cfl --coil-maps maps.cfl --complex -o image.cfl
  mrirecon scan.h5 --prior t1.nii.gz               smooth, but not across the edges of an anatomical image
  mrirecon scan.h5 --noise noise.h5 -o dicom/      whitened by another file's noise, to a DICOM series
  mrirecon spiral.h5 --field-map echoes.h5         corrected by the field that a multi-echo scan shows
  mrirecon info scan.h5
  mrirecon simulate --trajectory radial -o scan.h5

Exit status: 0 done, 1 the inputs or the machine cannot serve, 2 the command line does not parse.
This is research software, not a medical device.)";

constexpr const char* simulate_examples = R"(Examples:
  mrirecon simulate -o scan.h5
  mrirecon simulate --trajectory spiral --matrix 128x128x32 --coils 12 -o scan.h5
  mrirecon simulate --workload radial2d --write-coil-maps -o ksp.cfl)";

template <class Enum>
CLI::Option* add_choice(CLI::App& app, const char* name, Enum& value, const char* help) {
  std::vector<std::string> words;
  for (const auto& entry : names(value)) words.push_back(entry.first);
  const auto set = [&value](const std::string& word) {
    for (const auto& entry : names(value)) value = entry.first == word ? entry.second : value;
  };
  return app.add_option_function<std::string>(name, set, help)
      ->check(CLI::IsMember(words))
      ->type_name("")
      ->default_str(name_of(value));
}

template <class Number, class Target>
CLI::Option* add_number(CLI::App& app, const char* name, Target& value, Number least, Number most, const char* help) {
  const auto set = [=, &value](const Number& number) {
    // Written so that NaN fails.
    if (!(number >= least && number <= most))
      throw CLI::ValidationError(name, fmt::format("must be from {} to {}", least, most));
    value = number;
  };
  CLI::Option* option =
      app.add_option_function<Number>(name, set, help)->type_name(std::is_integral_v<Number> ? "N" : "X");
  if constexpr (std::is_arithmetic_v<Target>) option->default_str(fmt::format("{}", value));
  return option;
}

template <class Target>
void add_matrix(CLI::App& app, Target& matrix, const char* help) {
  const auto set = [&matrix](const std::string& text) {
    std::smatch match;
    if (text.size() > 20 ||
        !std::regex_match(text, match, std::regex(R"(([1-9]\d{0,4})(?:x([1-9]\d{0,4})(?:x([1-9]\d{0,4}))?)?)"))) {
      throw CLI::ValidationError("--matrix", "must be like 256, 256x192 or 256x192x64");
    }
    matrix = Shape{std::stol(match[1]), std::stol(match[match[2].matched ? 2 : 1]),
                   match[3].matched ? std::stol(match[3]) : 1};
  };
  app.add_option_function<std::string>("--matrix", set, help)->type_name("XxY[xZ]");
}

CLI::Option* add_path(CLI::App& app, const char* name, std::filesystem::path& path, const char* help) {
  return app
      .add_option_function<std::string>(
          name, [&path](const std::string& text) { path = text; }, help)
      ->type_name("FILE");
}

void add_sign(CLI::App& app, const char* name, std::optional<int>& value, const char* help) {
  app.add_option_function<int>(
         name, [&value](int sign) { value = sign; }, help)
      ->check(CLI::IsMember({-1, 1}))
      ->type_name("");
}

void add_times(CLI::App& app, const char* name, std::vector<double>& times_ms, const char* help) {
  const auto set = [name, &times_ms](const std::vector<double>& given) {
    if (!std::ranges::all_of(given, [](double time) { return time >= 0 && time <= 1e6; }))
      throw CLI::ValidationError(name, "must be times from 0 to 1e6 ms");
    times_ms = given;
  };
  app.add_option_function<std::vector<double>>(name, set, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("MS,MS...");
}

void add_running(CLI::App& app, Arguments& arguments, bool with_device) {
  app.option_defaults()->group("Running");
  const auto is_device = [](const std::string& text) {
    const bool valid = text.size() < 10 && std::regex_match(text, std::regex(R"(auto|cpu|cuda(:\d+)?)"));
    return std::string(valid ? "" : "must be auto, cpu, cuda or cuda:N");
  };
  if (with_device) {
    app.add_option("--device", arguments.placement.device, "Where to compute")
        ->check(is_device)
        ->type_name("auto|cpu|cuda[:N]");
  }
  add_number(app, "--threads", arguments.threads, 1, 1024, "CPU threads (default: every core)");
  app.add_flag("-q,--quiet", arguments.quiet, "Say only warnings and errors");
}

void add_selector(CLI::App& app, DeviceOptions& placement) {
  const auto set_memory = [&placement](const std::string& text) {
    std::smatch match;
    if (text.size() > 20 ||
        !std::regex_match(text, match, std::regex(R"((\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?)?)", std::regex::icase))) {
      throw CLI::ValidationError("--memory", "must be like 800M or 1.5G");
    }
    const std::size_t thousands =
        match[2].matched ? 1 + std::string("KMGT").find(static_cast<char>(std::toupper(*match[2].first))) : 0;
    placement.memory_bytes = std::ldexp(std::stod(match[1]), 10 * static_cast<int>(thousands));
  };
  app.add_option_function<std::string>("--memory", set_memory,
                                       "The most memory to use on the device, such as 800M or 1.5G")
      ->type_name("SIZE");
  const auto set_variants = [&placement](const std::vector<std::string>& settings) {
    const std::vector<std::string> primitives = primitive_names();
    for (const std::string& setting : settings) {
      const std::string primitive = setting.substr(0, setting.find('='));
      if (primitive == setting || std::ranges::count(primitives, primitive) == 0) {
        throw CLI::ValidationError(
            "--variant", fmt::format("must be PRIMITIVE=VARIANT, for one of {}", fmt::join(primitives, ", ")));
      }
      placement.variants[primitive] = setting.substr(primitive.size() + 1);
    }
  };
  app.add_option_function<std::vector<std::string>>("--variant", set_variants,
                                                    "Force a variant, such as toeplitz=fft. May be repeated")
      ->allow_extra_args(false)
      ->type_name("PRIMITIVE=NAME");
}

void add_reading(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Reading");
  ReadingOptions& reading = arguments.options.reading;
  add_path(app, "--trajectory", arguments.inputs.trajectory,
           "For a .cfl scan: its trajectory, in BART's layout and units");
  add_matrix(app, arguments.inputs.matrix,
             "With --trajectory: the image matrix (default: the coil maps', or its span)");
  app.add_option("--group", arguments.inputs.group, "The scan's group, in an HDF5 file that holds several")
      ->type_name("NAME");
  add_path(app, "--noise", arguments.inputs.noise, "A noise scan kept in another file");
  app.add_option("--noise-group", arguments.inputs.noise_group, "Its group")->type_name("NAME");
  add_number(app, "--noise-dwell", reading.noise_dwell_us, 1e-3, 1e6,
             "The noise scan's dwell time in microseconds, where its file is wrong");
  add_number(app, "--centre-line", reading.centre_line, Index{0}, Index{65535},
             "The line counter at the centre of k-space");
  add_number(app, "--centre-partition", reading.centre_partition, Index{0}, Index{65535},
             "The partition counter there");
  add_choice(app, "--gradient-delays", reading.gradient_delays, "Whether to estimate and correct them for spokes");
  add_choice(app, "--trajectory-units", reading.trajectory_units, "Units of the stored trajectory");
  add_choice(app, "--trajectory-columns", reading.trajectory_columns,
             "Its coordinate columns; none places lines by their counters");
  add_sign(app, "--k-sign", reading.k_sign,
           "Sign of k.x in the stored samples' exponent (default: 1 for Siemens, else -1)");
}

void add_reconstruction(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Reconstruction");
  Options& options = arguments.options;
  std::vector<std::string> pipelines{"auto"};
  std::string help = "auto: picks one of the others, and says why";
  for (const Pipeline& pipeline : all_pipelines()) {
    pipelines.emplace_back(pipeline.name);
    help += fmt::format("\n{}: {}", pipeline.name, pipeline.summary);
  }
  app.add_option("--pipeline", options.pipeline, help)
      ->check(CLI::IsMember(pipelines))
      ->type_name("")
      ->capture_default_str();
  add_path(app, "--coil-maps", arguments.inputs.coil_maps,
           "Complex NIfTI (x, y, z, coil) or .cfl, in place of the estimate");
  add_number(app, "--virtual-coils", options.virtual_coils, Index{1}, limits::channels,
             "Compress the channels to this many");
  add_number(app, "--map-sets", options.map_sets, Index{1}, Index{2},
             "Sets of coil maps for sense (default: 2 if the object folds over)");
  add_choice(app, "--combine", options.combination,
             "Coil combination of direct and grappa (auto: maps with --coil-maps)");
  add_choice(app, "--partial-fourier", options.partial_fourier, "What fills the missing side of k-space");
  add_path(app, "--prior", arguments.inputs.prior,
           "A registered anatomical NIfTI, whose edges relax the smoothness penalty");
  add_choice(app, "--regularizer", options.regularizer,
             "Penalise the image's values or its differences (auto: smooth with --prior)");
  add_number(app, "--lambda", options.lambda, 0.0F, 1e6F,
             "Strength of that, where full sampling is 1 (default: follows the noise)");
  add_number(app, "--iterations", options.iterations, 1, 100000, "The most iterations");
  add_number(app, "--tolerance", options.tolerance, 0.0F, 1.0F, "Relative residual to stop at; 0 runs every iteration");
  add_number(app, "--accuracy", options.accuracy, 1e-6, 0.1,
             "Relative error allowed to the NUFFT and to the field's approximation");
  add_choice(app, "--fourier", options.fourier, "How the encoding operator is applied");
  add_choice(app, "--voxel-basis", options.voxel_basis, "What a voxel is in the signal model of an iterative pipeline");
  app.add_flag("--complex", options.keep_phase, "Keep the phase (default: magnitude)");
  app.add_flag("--snr-units", options.snr_units, "Divide each voxel by the standard deviation of its noise");
  app.add_flag("--g-factor", options.g_factor, "Write OUT_gfactor too");
  add_number(app, "--replicas", options.replicas, 8, 100000,
             "Reconstructions with added noise that those two are measured from (default: by the matrix)");
}

void add_field(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Off-resonance");
  Options& options = arguments.options;
  add_path(app, "--field-map", arguments.inputs.field_map,
           "A NIfTI, NRRD or .cfl in Hz, or a multi-echo scan to estimate one from");
  add_choice(app, "--field-units", options.field_units, "Of that image");
  add_sign(app, "--field-sign", options.reading.field_sign,
           "Sign of f t in the stored samples' exponent (default: that of k.x)");
  add_number(app, "--echo-time", options.echo_time_ms, -1e4, 1e4,
             "Give the image the phase that it had this many ms before the echo");
  add_number(app, "--dwell", options.reading.dwell_us, 1e-3, 1e5,
             "Microseconds between samples, where the file lacks them");
  add_number(app, "--echo-spacing", options.reading.echo_spacing_ms, 1e-3, 1e3,
             "Milliseconds between the lines of EPI, likewise");
  add_times(app, "--te", options.reading.echo_times_ms, "The echo time of each contrast, likewise");
  add_number(app, "--smoothing", options.smoothing, 0.0F, 1e4F,
             "Of an estimated field map (default: follows the noise)");
}

void add_simulation(CLI::App& app, Arguments& arguments) {
  Protocol& protocol = arguments.protocol;
  add_path(app, "-o,--output", arguments.output, "The scan: .h5, .mrd or .cfl. NAME_truth goes beside it")->required();
  app.add_flag("--write-coil-maps", arguments.write_coil_maps, "Write NAME_maps too");
  app.add_flag("--write-prior", arguments.write_prior, "Write NAME_prior.nii.gz too: the anatomy in another contrast");
  // Options take effect in the order that they are defined, so the others modify a workload.
  app.add_option_function<std::string>(
         "--workload", [&protocol](const std::string& name) { protocol = workloads().at(name); },
         "Start from a benchmark's problem")
      ->check(CLI::IsMember(workloads()))
      ->type_name("");
  add_choice(app, "--trajectory", protocol.trajectory, "In 3D, radial fills a ball and spirals are stacked");
  add_matrix(app, protocol.matrix, "The image matrix (default: 192x192)");
  add_number(app, "--coils", protocol.coils, Index{1}, limits::channels, "Receive coils");
  add_number(app, "--acceleration", protocol.acceleration, Index{1}, Index{64},
             "Undersampling; along both y and z in Cartesian 3D");
  add_number(app, "--calibration", protocol.calibration_lines, Index{0}, limits::matrix_axis,
             "Width of the fully sampled centre");
  add_number(app, "--readouts", protocol.readouts, Index{0}, Index{1} << 22,
             "Spokes or interleaves; 0 follows the matrix");
  add_number(app, "--samples", protocol.samples, Index{0}, Index{65535},
             "Samples in each of those; 0 follows the matrix");
  add_number(app, "--slices", protocol.slices, Index{1}, Index{1024}, "Slices of a 2D scan");
  add_number(app, "--repetitions", protocol.repetitions, Index{1}, Index{32767},
             "Repetitions, each with its own noise and spokes");
  add_number(app, "--off-resonance", protocol.off_resonance_hz, 0.0F, 2000.0F,
             "The field's reach in Hz either way. NAME_field.nii.gz is its map");
  add_number(app, "--dwell", protocol.dwell_us, 0.01F, 1000.0F, "Microseconds between samples");
  add_times(app, "--te", protocol.echo_times_ms, "A contrast for each of these echo times");
  add_number(app, "--snr", protocol.snr, 0.0, 1e9, "Of the brightest tissue, if fully sampled; 0 adds no noise");
  add_number(app, "--seed", protocol.seed, 0U, ~0U, "Of the noise");
  add_running(app, arguments, true);
  app.footer(simulate_examples);
}

}  // namespace

Arguments parse_command_line(int count, char** words) {
  Arguments arguments;
  constexpr const char* scan_help = "ISMRMRD or fastMRI HDF5, an MRD stream (- for standard input), or BART's .cfl";
  CLI::App app("MRI reconstruction: from a raw scan to an image.", "mrirecon");
  app.set_version_flag("--version", fmt::format("mrirecon {}", version()));
  app.require_subcommand(0, 1)->get_formatter()->column_width(28);

  CLI::App* info = app.add_subcommand("info", "Show what a scan holds, how it will be read, and the memory it needs");
  add_path(*info, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_reconstruction(*info, arguments);
  add_field(*info, arguments);
  add_reading(*info, arguments);

  CLI::App* simulate = app.add_subcommand("simulate", "Write a sample scan and its ground truth");
  add_simulation(*simulate, arguments);

  CLI::App* convert = app.add_subcommand("convert", "Write a scan's k-space and trajectory for BART");
  add_path(*convert, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_path(*convert, "-o,--output", arguments.output, "NAME.cfl. A trajectory goes to NAME_traj.cfl")->required();
  add_reading(*convert, arguments);
  add_running(*convert, arguments, false);

  CLI::App* tune = app.add_subcommand("tune", "Measure this machine's devices and variants, and keep the result");
  add_running(*tune, arguments, true);

  const CLI::Option* scan = add_path(app, "SCAN", arguments.inputs.scan, scan_help);
  add_path(app, "-o,--output", arguments.output,
           ".nii, .nii.gz, .nrrd, .h5, .mrd, .cfl, .png, or DIR/ for DICOM (default: SCAN_PIPELINE.nii.gz)");
  app.add_flag("--anonymize", arguments.anonymize, "Leave the patient, the study and the site out of every output");
  add_path(app, "--report", arguments.report, "Write every choice, time, residual and warning as JSON");
  add_reconstruction(app, arguments);
  add_field(app, arguments);
  add_reading(app, arguments);
  add_running(app, arguments, true);
  add_selector(app, arguments.placement);
  app.footer(examples);

  try {
    app.parse(count, words);
    if (app.get_subcommands().empty() && scan->empty()) throw CLI::RequiredError("SCAN");
    if (!app.get_subcommands().empty() && !scan->empty())
      throw CLI::ValidationError("a subcommand comes before the scan");
    arguments.command = info->parsed()       ? run_info
                        : simulate->parsed() ? run_simulate
                        : convert->parsed()  ? run_convert
                        : tune->parsed()     ? run_tune
                                             : run_reconstruct;
  } catch (const CLI::Success& answered) {
    app.exit(answered);
  } catch (const CLI::ParseError& error) {
    print_error(fmt::format("{}; see --help", error.what()));
    arguments.exit_status = 2;
  }
  return arguments;
}

}  // namespace mrirecon
