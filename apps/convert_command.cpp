#include "commands.hpp"
#include "console.hpp"
#include "io/cfl/cfl_export.hpp"
#include "io/files.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

void run_convert(const Arguments& arguments) {
  if (ending_of(arguments.output) != ".cfl") throw Error("the output {} must end in .cfl", arguments.output.string());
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
