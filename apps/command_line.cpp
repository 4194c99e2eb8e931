#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "engine/method_options.hpp"
#include "engine/run_options.hpp"
#include "io/version.hpp"
#include "primitives/tuning/timings.hpp"

namespace mrirecon {
namespace {

constexpr const char* examples = R"(Examples:
  mrirecon scan.h5                                 pick a pipeline, and write scan_PIPELINE.nii.gz
  mrirecon meas.dat -o dicom/                      from a Siemens file; a Pulseq scan's .seq is found beside it
  mrirecon --pipeline sense scan.h5 -o image.png   CG-SENSE, to a picture
  mrirecon scan.h5 --report run.html               with a page that shows the images and every choice
  mrirecon ksp.cfl --trajectory traj.cfl --coil-maps maps.cfl --complex -o image.cfl
  mrirecon scan.h5 --prior t1.nii.gz               smooth, but not across the edges of an anatomical image
  mrirecon scan.h5 --noise noise.h5 -o dicom/      whitened by another file's noise, to a DICOM series
  mrirecon spiral.h5 --field-map echoes.h5         corrected by the field that a multi-echo scan shows
  mrirecon radial.h5 --spokes-per-frame 13 --regularizer temporal-tv
  mrirecon --pipeline t2 echoes.h5                 a T2 map in ms, with M0, the residual and the error beside it
  mrirecon *.h5 -o {}_image.nii                    several scans, with one start-up
  mpirun -n 8 mrirecon series.h5                   slices and frames shared among eight ranks
  mrirecon info scan.h5
  mrirecon compare image.nii.gz reference.nii.gz
  mrirecon simulate --trajectory radial -o scan.h5

Exit status: 0 done, 1 the inputs or the machine are at fault, 2 the command line does not parse.
This is research software, not a medical device.)";

constexpr const char* simulate_examples = R"(Examples:
  mrirecon simulate -o scan.h5
  mrirecon simulate --trajectory spiral --matrix 128x128x32 --coils 12 -o scan.h5
  mrirecon simulate --workload radial2d --write-coil-maps -o ksp.cfl)";

CLI::callback_t taking(const Option& row) {
  return [row](const CLI::results_t& values) {
    try {
      row.take(fmt::format("{}", fmt::join(values, ",")));
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
    return true;
  };
}

/// Offers the rows of a table as the options of a command, in their order.
void add(CLI::App& app, const OptionTable& table) {
  for (const Option& row : table) {
    const CLI::callback_t take = taking(row);
    const std::string name = "--" + row.name;
    CLI::Option* option =
        row.value_name.empty()
            ? app.add_flag(name, row.help)
                  ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
                  ->each([take](const std::string& value) { take({value}); })
            : app.add_option(name, take, row.help)->type_name(row.value_name)->default_str(row.default_text);
    if (row.is_list) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (!row.needs.empty()) option->needs("--" + row.needs);
    if (!row.group.empty()) option->group(row.group);
  }
}

CLI::Option* add_path(CLI::App& app, const char* name, std::filesystem::path& path, const char* help) {
  return app
      .add_option_function<std::string>(
          name, [&path](const std::string& text) { path = text; }, help)
      ->type_name("FILE");
}

void add_running(CLI::App& app, Arguments& arguments, bool with_device) {
  app.option_defaults()->group("Running");
  if (with_device) add(app, {device_option(arguments.placement)});
  add(app, {threads_option(arguments.threads)});
  app.add_flag("-q,--quiet", arguments.quiet, "Say only warnings and errors");
}

void add_connection(CLI::App& app, Arguments& arguments, const char* host_help, const char* parameter_help) {
  add(app, {text_option("host", arguments.address.host, "H", host_help),
            number_option("port", arguments.address.port, 0, 65535, "The TCP port")});
  app.add_option("--parameter", arguments.parameters, parameter_help)->allow_extra_args(false)->type_name("NAME=VALUE");
}

void add_serving(CLI::App& app, Arguments& arguments) {
  ServerOptions& server = arguments.server;
  add_connection(app, arguments, "The address to listen on. The protocol has no authentication",
                 "A default for every scan, such as pixels=uint16. May be repeated");
  add_path(app, "--save-raw", server.raw_folder, "Keep what each client sends, as an MRD stream in this folder")
      ->type_name("DIR");
  add(app,
      {number_option("connections", server.connections, 1, 1024, "The most at once"),
       memory_option(server.memory_bytes, "For all scans together; one may have half (default: half of the machine's)"),
       number_option("idle", server.idle_seconds, 0.01, 1e6, "Seconds that a client may send no data, or take none"),
       number_option("time-limit", server.solve_seconds, 0.01, 1e7, "Seconds that one image may take")});
  add_running(app, arguments, true);
}

void add_sending(CLI::App& app, Arguments& arguments) {
  SendOptions& sending = arguments.sending;
  add_path(app, "-o,--output", arguments.output,
           "In any format that reconstruction writes (default: SCAN_served.nii.gz)");
  add_connection(app, arguments, "The server", "An option for the server, such as lambda=0.01. May be repeated");
  add(app, {flag_option("anonymize", arguments.anonymize,
                        "Leave the patient, the study and the site out of what is sent and written"),
            text_option("config", sending.config, "NAME", "A pipeline, or a config name of Gadgetron's"),
            flag_option("paced", sending.paced,
                        "Send at the scanner's pace: by the readouts' time stamps, or else the header's TR"),
            number_option("readout-ms", sending.readout_ms, 0.0, 1e5, "Send a readout every so many milliseconds"),
            number_option("idle", sending.idle_seconds, 0.01, 1e6,
                          "Seconds to wait for a server that takes and sends nothing")});
  add(app, scan_file_options(arguments.inputs));
  add_running(app, arguments, false);
}

Option variant_option(DeviceOptions& placement) {
  const auto set = [&placement](const std::string& text) {
    const std::vector<std::string> primitives = primitive_names();
    for (const std::string& setting : split(text, ',')) {
      const std::vector<std::string> parts = split(setting, '=');
      if (parts.size() != 2 || std::ranges::count(primitives, parts.front()) == 0)
        throw Error("must be PRIMITIVE=VARIANT, for one of {}", fmt::join(primitives, ", "));
      placement.variants[parts.front()] = parts.back();
    }
  };
  return {.name = "variant",
          .value_name = "PRIMITIVE=NAME",
          .help = "Force a variant, such as toeplitz=fft. May be repeated",
          .set = set,
          .is_list = true};
}

CommandHelp help_of(const CLI::App& app) {
  CommandHelp help{app.get_parent() != nullptr ? app.get_name() : "", app.get_description(), {}, app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const bool is_flag = option->get_expected_max() == 0;
    help.options.push_back({split(option->get_name(false, true), ','), is_flag ? "" : option->get_type_name(),
                            option->get_description(), is_flag ? "" : option->get_default_str(), option->get_group()});
    if (option->get_positional()) help.options.back().names = {option->get_name(true)};
  }
  return help;
}

}  // namespace

Arguments parse_command_line(int count, char** words) {
  Arguments arguments;
  arguments.words.assign(words + 1, words + count);
  constexpr const char* scan_help =
      "Siemens .dat, ISMRMRD or fastMRI HDF5, an MRD stream (- for standard input), or BART's .cfl";
  CLI::App app("MRI reconstruction: from a raw scan to an image.", "mrirecon");
  app.set_version_flag("--version", fmt::format("mrirecon {}", version()));
  app.require_subcommand(0, 1)->get_formatter()->column_width(28);

  CLI::App* info =
      app.add_subcommand("info", "Show what a scan or a .seq holds, how it will be read, and the memory it needs");
  add_path(*info, "SCAN", arguments.inputs.scan, scan_help)->required();
  add(*info, input_file_options(arguments.inputs));
  add(*info, method_options(arguments.options));

  CLI::App* simulate = app.add_subcommand("simulate", "Write a sample scan and its ground truth");
  add_path(*simulate, "-o,--output", arguments.output, "The scan: .h5, .mrd or .cfl. NAME_truth goes beside it")
      ->required();
  add(*simulate, simulation_options(arguments.simulation));
  add_running(*simulate, arguments, true);
  simulate->footer(simulate_examples);

  CLI::App* convert = app.add_subcommand("convert", "Write a scan as ISMRMRD, or its k-space and trajectory for BART");
  add_path(*convert, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_path(*convert, "-o,--output", arguments.output, ".h5, .mrd, or NAME.cfl with any trajectory in NAME_traj.cfl")
      ->required();
  convert->add_flag("--anonymize", arguments.anonymize, "Leave the patient, the study and the site out");
  add(*convert, scan_file_options(arguments.inputs));
  add(*convert, noise_file_options(arguments.inputs));
  add(*convert, reading_options(arguments.options.reading));
  add_running(*convert, arguments, false);

  CLI::App* compare =
      app.add_subcommand("compare", "Give the error and the SSIM of an image, and a picture of the difference");
  add_path(*compare, "IMAGE", arguments.compared.first, "A NIfTI, NRRD or .cfl. It is resampled through its geometry")
      ->required();
  add_path(*compare, "REFERENCE", arguments.compared.second, "The image that it is judged against")->required();
  add_path(*compare, "--mask", arguments.mask, "Compare only where this image is not zero");
  add_path(*compare, "-o,--output", arguments.output, "The picture (default: IMAGE_vs_REFERENCE.png)");
  add_path(*compare, "--report", arguments.report, "Write the figures as JSON too");
  add_running(*compare, arguments, false);

  CLI::App* serve = app.add_subcommand("serve", "Reconstruct the scans that clients stream over the MRD protocol");
  add_serving(*serve, arguments);

  CLI::App* send = app.add_subcommand("send", "Stream a scan to an MRD server, and write the images that come back");
  add_path(*send, "SCAN", arguments.inputs.scan, scan_help)->required();
  add_sending(*send, arguments);

  CLI::App* tune = app.add_subcommand("tune", "Measure this machine's devices and variants, and keep the result");
  add_running(*tune, arguments, true);

  CLI::App* reference =
      app.add_subcommand("reference", "Print the options for the manual, for a shell or for a scanner");
  const Option format = choice_option("format", arguments.reference_format, "");
  reference
      ->add_option("FORMAT", taking(format),
                   "markdown or man; bash for completion; open-recon for the label of a container")
      ->type_name(format.value_name)
      ->required();

  const CLI::Option* scan = app.add_option("SCAN", arguments.scans, scan_help)->type_name("FILE");
  add_path(app, "-o,--output", arguments.output,
           ".nii, .nii.gz, .nrrd, .h5, .mrd, .cfl, .png, or DIR/ for DICOM (default: SCAN_PIPELINE.nii.gz)\n{} stands "
           "for the scan's name, here and in the other files' names");
  app.add_flag("--anonymize", arguments.anonymize, "Leave the patient, the study and the site out of every output");
  add_path(app, "--report", arguments.report,
           "Write every choice, time, residual and warning: to .html as a page with pictures, and else as JSON");
  add(app, input_file_options(arguments.inputs));
  add(app, method_options(arguments.options));
  add_running(app, arguments, true);
  add(app, {device_memory_option(arguments.placement), variant_option(arguments.placement)});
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
    if (reference->parsed()) {
      arguments.help = {help_of(app)};
      for (const CLI::App* each : app.get_subcommands({})) arguments.help.push_back(help_of(*each));
    }
    arguments.command = info->parsed()        ? run_info
                        : simulate->parsed()  ? run_simulate
                        : convert->parsed()   ? run_convert
                        : compare->parsed()   ? run_compare
                        : reference->parsed() ? run_reference
                        : serve->parsed()     ? run_serve
                        : send->parsed()      ? run_send
                        : tune->parsed()      ? run_tune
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
