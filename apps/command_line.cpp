#include "commands.hpp"
#include "console.hpp"
#include "io/report.hpp"
#include "primitives/tuning/timings.hpp"
#include "recon/scan/limits.hpp"
#include "engine/run_options.hpp"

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
  mrirecon radial.h5 --spokes-per-frame 13 --regularizer temporal-tv
  mrirecon --pipeline t2 echoes.h5                 a T2 map in ms, with M0, the residual and the error beside it
  mrirecon *.h5 -o {}_image.nii                    several scans, with one start-up
  mpirun -n 8 mrirecon series.h5                   slices and frames shared among eight ranks
  mrirecon info scan.h5
  mrirecon simulate --trajectory radial -o scan.h5

Exit status: 0 done, 1 the inputs or the machine cannot serve, 2 the command line does not parse.
This is research software, not a medical device.)";

constexpr const char* simulate_examples = R"(Examples:
  mrirecon simulate -o scan.h5
  mrirecon simulate --trajectory spiral --matrix 128x128x32 --coils 12 -o scan.h5
  mrirecon simulate --workload radial2d --write-coil-maps -o ksp.cfl)";

void add_running(CLI::App& app, Arguments& arguments, bool with_device) {
  app.option_defaults()->group("Running");
  if (with_device) add_device(app, arguments.placement);
  add_threads(app, arguments.threads);
  app.add_flag("-q,--quiet", arguments.quiet, "Say only warnings and errors");
}

void add_address(CLI::App& app, Address& address, const char* help) {
  app.add_option("--host", address.host, help)->type_name("H")->capture_default_str();
  add_number(app, "--port", address.port, 0, 65535, "The TCP port");
}

void add_serving(CLI::App& app, Arguments& arguments) {
  ServerOptions& server = arguments.server;
  add_address(app, arguments.address, "The address to listen on. The protocol has no authentication");
  add_path(app, "--save-raw", server.raw_folder, "Keep what each client sends, as an MRD stream in this folder")
      ->type_name("DIR");
  app.add_option("--parameter", arguments.parameters,
                 "A default for every scan, such as pixels=uint16. May be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  add_number(app, "--connections", server.connections, 1, 1024, "The most at once");
  add_size(app, server.memory_bytes, "For all scans together; one may have half (default: half of the machine's)");
  add_number(app, "--idle", server.idle_seconds, 0.01, 1e6, "Seconds that a client may send no data, or take none");
  add_number(app, "--time-limit", server.solve_seconds, 0.01, 1e7, "Seconds that one image may take");
  add_running(app, arguments, true);
}

void add_sending(CLI::App& app, Arguments& arguments) {
  add_path(app, "-o,--output", arguments.output,
           "In any format that reconstruction writes (default: SCAN_served.nii.gz)");
  app.add_flag("--anonymize", arguments.anonymize,
               "Leave the patient, the study and the site out of what is sent and written");
  add_address(app, arguments.address, "The server");
  app.add_option("--config", arguments.config, "A pipeline, realtime, or a config name of Gadgetron's")
      ->type_name("NAME")
      ->capture_default_str();
  app.add_option("--parameter", arguments.parameters, "Such as lambda=0.01. May be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  app.add_flag("--paced", arguments.paced,
               "Send at the scanner's pace: by the readouts' time stamps, or else the header's TR");
  add_number(app, "--readout-ms", arguments.readout_ms, 0.0, 1e5, "Send a readout every so many milliseconds");
  add_number(app, "--idle", arguments.server.idle_seconds, 0.01, 1e6,
             "Seconds to wait for a server that takes and sends nothing");
  add_scan_files(app, arguments.inputs);
  add_running(app, arguments, false);
}

void add_selector(CLI::App& app, DeviceOptions& placement) {
  add_memory(app, placement);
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
  add_matrix(
      app, [&protocol](const Shape& matrix) { protocol.matrix = matrix; }, "The image matrix (default: 192x192)");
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
  add_times(app, "--ti", protocol.inversion_times_ms,
            "Or for each of these inversion times. NAME_t1.nii.gz is the truth");
  app.add_flag("--decay", protocol.decays, "Let the echoes decay. NAME_t2.nii.gz is the truth");
  add_number(app, "--snr", protocol.snr, 0.0, 1e9, "Of the brightest tissue, if fully sampled; 0 adds no noise");
  add_number(app, "--seed", protocol.seed, 0U, ~0U, "Of the noise");
  add_running(app, arguments, true);
  app.footer(simulate_examples);
}

}  // namespace

Arguments parse_command_line(int count, char** words) {
  Arguments arguments;
  arguments.words.assign(words + 1, words + count);
  constexpr const char* scan_help = "ISMRMRD or fastMRI HDF5, an MRD stream (- for standard input), or BART's .cfl";
  CLI::App app("MRI reconstruction: from a raw scan to an image.", "mrirecon");
  app.set_version_flag("--version", fmt::format("mrirecon {}", version()));
  app.require_subcommand(0, 1)->get_formatter()->column_width(28);

  CLI::App* info = app.add_subcommand("info", "Show what a scan holds, how it will be read, and the memory it needs");
  add_path(*info, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_scan_files(*info, arguments.inputs);
  add_side_files(*info, arguments.inputs);
  add_method(*info, arguments.options);

  CLI::App* simulate = app.add_subcommand("simulate", "Write a sample scan and its ground truth");
  add_simulation(*simulate, arguments);

  CLI::App* convert = app.add_subcommand("convert", "Write a scan's k-space and trajectory for BART");
  add_path(*convert, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_path(*convert, "-o,--output", arguments.output, "NAME.cfl. A trajectory goes to NAME_traj.cfl")->required();
  add_scan_files(*convert, arguments.inputs);
  add_noise_file(*convert, arguments.inputs);
  add_reading(*convert, arguments.options.reading);
  add_running(*convert, arguments, false);

  CLI::App* serve = app.add_subcommand("serve", "Reconstruct the scans that clients stream over the MRD protocol");
  add_serving(*serve, arguments);

  CLI::App* send = app.add_subcommand("send", "Stream a scan to an MRD server, and write the images that come back");
  add_path(*send, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_sending(*send, arguments);

  CLI::App* tune = app.add_subcommand("tune", "Measure this machine's devices and variants, and keep the result");
  add_running(*tune, arguments, true);

  const CLI::Option* scan = app.add_option("SCAN", arguments.scans, scan_help)->type_name("FILE");
  add_path(app, "-o,--output", arguments.output,
           ".nii, .nii.gz, .nrrd, .h5, .mrd, .cfl, .png, or DIR/ for DICOM (default: SCAN_PIPELINE.nii.gz)\n{} stands "
           "for the scan's name, here and in the other files' names");
  app.add_flag("--anonymize", arguments.anonymize, "Leave the patient, the study and the site out of every output");
  add_path(app, "--report", arguments.report, "Write every choice, time, residual and warning as JSON");
  add_scan_files(app, arguments.inputs);
  add_side_files(app, arguments.inputs);
  add_method(app, arguments.options);
  add_running(app, arguments, true);
  add_selector(app, arguments.placement);
  app.add_flag("--no-mpi", arguments.alone, "Work alone, although an MPI launcher started this or its parent");
  app.footer(examples);

  try {
    app.parse(count, words);
    if (app.get_subcommands().empty() && scan->empty()) throw CLI::RequiredError("SCAN");
    if (!app.get_subcommands().empty() && !scan->empty())
      throw CLI::ValidationError("a subcommand comes before the scan");
    for (const CLI::Option* option : app.get_options()) {
      if (!app.get_subcommands().empty() && !option->empty())
        throw CLI::ValidationError(option->get_name(), "stands before the subcommand, whose options come after it");
    }
    for (const std::string pattern : {arguments.output, arguments.report}) {
      if (arguments.scans.size() > 1 && !pattern.empty() && pattern.find("{}") == std::string::npos)
        throw CLI::ValidationError("with several scans, -o and --report need {} where each scan's name is to go");
    }
    arguments.command = info->parsed()       ? run_info
                        : simulate->parsed() ? run_simulate
                        : convert->parsed()  ? run_convert
                        : serve->parsed()    ? run_serve
                        : send->parsed()     ? run_send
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
