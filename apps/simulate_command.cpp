#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "data/phantom.hpp"
#include "data/simulate.hpp"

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
