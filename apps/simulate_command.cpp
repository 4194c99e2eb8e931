#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "data/phantom.hpp"
#include "data/simulate.hpp"
#include "recon/scan/limits.hpp"

#include "io/cfl/cfl.hpp"
#include "io/cfl/cfl_export.hpp"
#include "io/images/nifti.hpp"
#include "io/images/series.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/signal_models.hpp"

namespace mrirecon {
namespace {

using Path = std::filesystem::path;

void write_for_bart(Outputs& outputs, const Path& path, const Simulation& simulation, bool with_maps,
                    Journal& journal) {
  export_cfl_scan(outputs, path, *simulation.scan, survey_scan(*simulation.scan, {}, journal), {}, journal);
  const auto write = [&](const char* suffix, const Volumes& volumes) {
    cfl::write(outputs.stage(sibling(path, suffix)), {volumes.shape.x, volumes.shape.y, volumes.shape.z, volumes.count},
               volumes.values, outputs.origin());
  };
  write("_truth.cfl", simulation.truth);
  if (with_maps) write("_maps.cfl", simulation.coil_maps);
}

void write_as_mrd(Outputs& outputs, const Path& path, const Simulation& simulation, bool with_maps) {
  write_mrd_scan(outputs.stage(path), *simulation.scan);
  std::vector<float> truth(simulation.truth.values.size());
  std::ranges::transform(simulation.truth.values, truth.begin(), magnitude);
  write_nifti(outputs.stage(sibling(path, "_truth.nii.gz")), simulation.geometry, truth, false);
  if (!with_maps) return;
  const HostArray<Complex>& maps = simulation.coil_maps.values;
  write_nifti(outputs.stage(sibling(path, "_maps.nii")), simulation.geometry,
              {reinterpret_cast<const float*>(maps.data()), 2 * maps.size()}, true);
}

}  // namespace

OptionTable simulation_options(SimulateOptions& simulation) {
  Protocol& protocol = simulation.protocol;
  std::vector<std::string> names;
  for (const auto& workload : workloads()) names.push_back(workload.first);
  return {
      flag_option("write-coil-maps", simulation.write_coil_maps, "Write NAME_maps too"),
      flag_option("write-prior", simulation.write_prior,
                  "Write NAME_prior.nii.gz too: the anatomy in another contrast"),
      word_option(
          "workload", names, [&protocol](const std::string& name) { protocol = workloads().at(name); },
          "Start from a benchmark's problem"),
      choice_option("trajectory", protocol.trajectory, "In 3D, radial fills a ball and spirals are stacked"),
      matrix_option([&protocol](const Shape& matrix) { protocol.matrix = matrix; },
                    "The image matrix (default: 192x192)"),
      number_option("coils", protocol.coils, Index{1}, limits::channels, "Receive coils"),
      number_option("acceleration", protocol.acceleration, Index{1}, Index{64},
                    "Undersampling; along both y and z in Cartesian 3D"),
      number_option("calibration", protocol.calibration_lines, Index{0}, limits::matrix_axis,
                    "Width of the fully sampled centre"),
      number_option("readouts", protocol.readouts, Index{0}, Index{1} << 22,
                    "Spokes or interleaves; 0 follows the matrix"),
      number_option("samples", protocol.samples, Index{0}, Index{65535},
                    "Samples in each spoke or interleaf; 0 follows the matrix"),
      number_option("slices", protocol.slices, Index{1}, Index{1024}, "Slices of a 2D scan"),
      number_option("repetitions", protocol.repetitions, Index{1}, Index{32767},
                    "Repetitions, each with its own noise and spokes"),
      number_option("multiband", protocol.multiband, Index{1}, limits::multiband, "Slices that are excited at once"),
      number_option("caipi-shift", protocol.caipi_shift, Index{1}, limits::caipi_shift,
                    "The shift between simultaneous slices, as N for 1/N of the field of view"),
      number_option("slice-ghosts", protocol.slice_ghost_degrees, -90.0, 90.0,
                    "Degrees by which the ghosts of the outermost slices differ from the middle's"),
      number_option("directions", protocol.diffusion_directions, Index{0}, Index{1024},
                    "Diffusion directions, after b = 0. NAME_adc.nii.gz is the truth"),
      number_option("b-value", protocol.b_value, 100.0, 1e5, "The diffusion weighting in s/mm^2"),
      number_option("shots", protocol.shots, Index{1}, Index{64}, "Interleaved shots of EPI"),
      flag_option("opposite-blips", protocol.opposite_blips, "Acquire EPI again with its blips reversed"),
      number_option("partial-fourier", protocol.partial_fourier, 0.55, 1.0, "The share of the lines that is acquired"),
      {"tilt", "DEGREES", "Turn the slices by this about two of the patient's axes",
       [&protocol](const std::string& text) { protocol.tilt(parse_bounded(text, -180, 180, false)); }},
      choice_option("series", protocol.series,
                    "Make the repetitions contrasts of this signal. NAME_basis.cfl is its basis"),
      number_option("breathing", protocol.breathing_mm, 0.0, 100.0,
                    "Move the object by up to this many mm as it breathes"),
      number_option("tr", protocol.breathing_tr_ms, 0.1, 1e4, "Milliseconds from readout to readout, with --breathing"),
      number_option("off-resonance", protocol.off_resonance_hz, 0.0F, 2000.0F,
                    "The field's reach in Hz either way. NAME_field.nii.gz is its map"),
      number_option("dwell", protocol.dwell_us, 0.01, 1000.0, "Microseconds between samples"),
      times_option("te", protocol.echo_times_ms, "A contrast for each of these echo times"),
      times_option("ti", protocol.inversion_times_ms,
                   "A contrast for each of these inversion times. NAME_t1.nii.gz is the truth"),
      flag_option("decay", protocol.decays, "Let the echoes decay. NAME_t2.nii.gz is the truth"),
      flag_option("texture", protocol.texture, "Give the tissues folds and grain, as real ones have"),
      number_option("snr", protocol.snr, 0.0, 1e9,
                    "The SNR of the brightest tissue, if fully sampled; 0 adds no noise"),
      number_option("seed", protocol.seed, 0U, ~0U, "The seed of the noise and the texture")};
}

void run_simulate(const Arguments& arguments) {
  const Path& path = arguments.output;
  const bool for_bart = ending_of(path) == ".cfl";
  if (!for_bart && ending_of(path) != ".h5" && ending_of(path) != ".mrd")
    throw Error("the output {} must end in .h5, .mrd or .cfl", path.string());
  Outputs outputs({}, Origin::simulate);
  outputs.reserve(path);

  // A .cfl cannot hold a noise scan, and whitening by one would part the data from the maps written beside them.
  Protocol protocol = arguments.simulation.protocol;
  protocol.noise_scan = !for_bart;
  Journal journal;
  DeviceChoice device(arguments.placement);
  const Simulation simulation = simulate(device.get(), protocol);
  if (for_bart) {
    write_for_bart(outputs, path, simulation, arguments.simulation.write_coil_maps, journal);
  } else {
    write_as_mrd(outputs, path, simulation, arguments.simulation.write_coil_maps);
  }
  if (protocol.off_resonance_hz > 0)
    write_nifti(outputs.stage(sibling(path, "_field.nii.gz")), simulation.geometry, simulation.off_resonance_hz, false);
  for (const auto& map : {std::pair("_t1.nii.gz", &simulation.t1_ms),
                          {"_t2.nii.gz", &simulation.t2_ms},
                          {"_adc.nii.gz", &simulation.diffusivity}}) {
    if (!map.second->empty())
      write_nifti(outputs.stage(sibling(path, map.first)), simulation.geometry, *map.second, false);
  }
  if (const Curves& basis = simulation.basis; !basis.values.empty())
    cfl::write(outputs.stage(sibling(path, "_basis.cfl")), {1, 1, 1, 1, 1, basis.frames, basis.count()}, basis.values,
               outputs.origin());
  if (const Schedule& schedule = simulation.scan->header.schedule; !schedule.flip_degrees.empty())
    write_file(outputs.stage(sibling(path, "_schedule.csv")), format_schedule(schedule));
  if (arguments.simulation.write_prior) {
    write_nifti(outputs.stage(sibling(path, "_prior.nii.gz")), simulation.geometry,
                make_anatomy(simulation.geometry.matrix), false);
  }
  print_outcome(journal, "", outputs.commit(), arguments.quiet);
}

}  // namespace mrirecon
