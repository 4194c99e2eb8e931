#include "commands.hpp"
#include "console.hpp"
#include "io/anonymize.hpp"
#include "io/cfl/cfl_export.hpp"
#include "io/files.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// The readouts are written as they are read, so nothing that the options say of reading them could be kept.
void convert_to_mrd(const Arguments& arguments) {
  if (arguments.options.reading != ReadingOptions{} || !arguments.inputs.noise.empty())
    throw Error(
        "--noise and the options for reading apply only to a .cfl output; give them when the scan is reconstructed");
  const Inputs inputs = open_inputs(arguments.inputs);
  ScanSource& scan = *inputs.scan;
  if (scan.index.empty()) throw Error("the scan has no readouts");
  if (!scan.header.is_from_vendors_file && arguments.inputs.sequence.empty())
    throw Error("only a Siemens .dat, or a scan with --sequence, is converted to ISMRMRD; other scans to .cfl");
  if (arguments.anonymize) anonymize(scan);
  Journal journal;
  journal.warnings = scan.warnings;
  Outputs outputs(arguments.inputs.all(), Origin::convert);
  write_mrd_scan(outputs.stage(arguments.output), scan);
  print_outcome(journal, fmt::format("{} readouts", scan.index.size()), outputs.commit(), arguments.quiet);
}

}  // namespace

void run_convert(const Arguments& arguments) {
  const std::string ending = ending_of(arguments.output);
  if (ending == ".h5" || ending == ".mrd") return convert_to_mrd(arguments);
  if (ending != ".cfl") throw Error("the output {} must end in .h5, .mrd or .cfl", arguments.output.string());
  Journal journal;
  const Inputs inputs = open_inputs(arguments.inputs);
  const ReadingOptions& reading = arguments.options.reading;
  ScanLayout layout = survey_scan(*inputs.scan, reading, journal);
  std::vector<SliceDelays> none;
  correct_delays(*inputs.scan, layout, std::vector<std::uint16_t>(layout.slices.size(), UINT16_MAX), none, journal);
  Outputs outputs(arguments.inputs.all(), Origin::convert);
  outputs.reserve(arguments.output);
  export_cfl_scan(outputs, arguments.output, *inputs.scan, layout, {inputs.side().noise, reading.noise_dwell_us},
                  journal);
  print_outcome(journal, fmt::format("the matrix is {} x {} x {}", layout.solved.x, layout.solved.y, layout.solved.z),
                outputs.commit(), arguments.quiet);
}

}  // namespace mrirecon
