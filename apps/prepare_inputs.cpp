#include "commands.hpp"
#include "io/images/placed_image.hpp"
#include "pipelines/field_scan.hpp"

namespace mrirecon {

Inputs prepare_inputs(const Arguments& arguments, Journal& journal) {
  Inputs inputs = journal.timed("open", [&] { return open_inputs(arguments.inputs); });
  if (!inputs.field_scan) return inputs;
  if (arguments.options.field_units != FieldUnits::hertz)
    throw Error("--field-units is for an image; a map estimated from a scan is in Hz");
  // Such scans are small, and a GPU is still starting.
  const auto volumes = journal.timed(
      "field_map", [&] { return estimate_field_map(*open_cpu(), *inputs.field_scan, arguments.options, journal); });
  inputs.field_map = place_volumes(volumes, arguments.inputs.field_map.string(), ImageUse::field_map, true);
  return inputs;
}

}  // namespace mrirecon
