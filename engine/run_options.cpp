#include "engine/run_options.hpp"

#include <regex>

#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

constexpr const char* further_inputs = "Further inputs";

}  // namespace

OptionTable scan_file_options(InputFiles& files) {
  return grouped(
      further_inputs,
      {path_option("trajectory", files.trajectory, "For a .cfl scan: its trajectory, in BART's layout and units"),
       matrix_option([&files](const Shape& matrix) { files.matrix = matrix; },
                     "With --trajectory: the image matrix (default: the coil maps', or its span)"),
       text_option("group", files.group, "NAME", "The scan's group, in an HDF5 file that holds several"),
       number_option("measurement", files.measurement, Index{1}, limits::twix_measurements,
                     "Which of a Siemens file's measurements, from 1 (default: the last)"),

       path_option("sequence", files.sequence,
                   "The Pulseq .seq that acquired the scan (default: found beside a .dat)")});
}

OptionTable noise_file_options(InputFiles& files) {
  Option group = text_option("noise-group", files.noise_group, "NAME",
                             "The noise scan's group, in an HDF5 file that holds several");
  group.needs = "noise";
  return grouped(further_inputs, {path_option("noise", files.noise, "A noise scan kept in another file"), group});
}

OptionTable side_file_options(InputFiles& files) {
  return noise_file_options(files) +
         grouped(further_inputs,
                 {path_option("coil-maps", files.coil_maps,
                              "Complex NIfTI (x, y, z, coil) or .cfl, in place of the estimate"),
                  path_option("prior", files.prior,
                              "A registered anatomical NIfTI, whose edges relax the smoothness penalty"),
                  path_option("basis", files.basis,
                              "For subspace: a .cfl with the frames on dimension 5 and the coefficients on 6"),
                  path_option("schedule", files.schedule,
                              "For mrf: a CSV with the columns flip_deg and tr_ms, and a row for each contrast"),
                  path_option("dictionary", files.dictionary,
                              "For mrf, in place of a schedule: a .cfl of signals, with NAME_parameters.cfl beside it"),
                  path_option("field-map", files.field_map,
                              "A NIfTI, NRRD or .cfl in Hz, or a multi-echo scan to estimate one from")});
}

OptionTable input_file_options(InputFiles& files) {
  return scan_file_options(files) + side_file_options(files) +
         grouped(further_inputs,
                 {path_option("opposite", files.opposite,
                              "The same EPI scan with opposite blips, to be solved with it under --field-map")});
}

Option device_option(DeviceOptions& placement) {
  const auto set = [&placement](const std::string& text) {
    if (text.size() >= 10 || !std::regex_match(text, std::regex(R"(auto|cpu|cuda(:\d+)?)")))
      throw Error("must be auto, cpu, cuda or cuda:N");
    placement.device = text;
  };
  return {"device", "auto|cpu|cuda[:N]", "Where to compute", set, "auto"};
}

Option device_memory_option(DeviceOptions& placement) {
  return memory_option(placement.memory_bytes, "The most memory to use on the device, such as 800M or 1.5G");
}

Option threads_option(std::optional<int>& threads) {
  return number_option("threads", threads, 1, 1024, "CPU threads (default: every core)");
}

}  // namespace mrirecon
