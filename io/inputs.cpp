#include "io/inputs.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/cfl/cfl_scan.hpp"
#include "io/files.hpp"
#include "io/images/nifti.hpp"
#include "io/images/placed_image.hpp"
#include "io/mrd/mrd_file.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

Volumes read_cfl_maps(const std::filesystem::path& path) {
  cfl::Array array = cfl::read(path);
  const cfl::Extents& extents = array.extents;
  const Index slices = extents[cfl::slice];
  const Index coils = extents[cfl::coil];
  const Index size = extents.stride(cfl::coil);
  if (extents.elements() != size * coils * slices) {
    throw Error("{} holds more than one set of coil maps; keep one, as `bart ecalib -m1` does", path.string());
  }
  Volumes maps{{extents[0], extents[1], extents[2] * slices}, coils, std::move(array.values)};
  if (slices == 1) return maps;
  const std::vector<Complex> by_slice = maps.values;
  for (Index i = 0; i < slices * coils; ++i) {
    std::copy_n(by_slice.begin() + i * size, size, maps.values.begin() + (i % coils * slices + i / coils) * size);
  }
  return maps;
}

}  // namespace

std::vector<std::filesystem::path> InputFiles::all() const {
  std::vector<std::filesystem::path> paths;
  for (const std::filesystem::path& path : {scan, trajectory, coil_maps, prior}) {
    paths.push_back(path);
    if (cfl::names_array(path)) paths.insert(paths.end(), {cfl::data_file(path), cfl::header_file(path)});
  }
  return paths;
}

Inputs open_inputs(const InputFiles& files) {
  Inputs inputs;
  const bool is_cfl = cfl::names_array(files.scan);
  if (!is_cfl) {
    check_readable(files.scan);
    if (!is_hdf5(files.scan)) {
      throw Error("{} is {}: a scan must be ISMRMRD HDF5 or BART's .cfl", files.scan.string(),
                  file_size(files.scan) == 0 ? "empty" : "not in a known format");
    }
    if (!files.trajectory.empty() || files.matrix) throw Error("--trajectory and --matrix are only for a .cfl scan");
    inputs.scan = open_mrd_file(files.scan);
  }
  if (!files.coil_maps.empty()) {
    inputs.coil_maps = cfl::names_array(files.coil_maps) ? SuppliedMaps{read_cfl_maps(files.coil_maps), {}}
                                                         : read_nifti_maps(files.coil_maps);
  }
  if (!files.prior.empty()) inputs.prior = read_placed_image(files.prior, !is_cfl);
  if (is_cfl) {
    std::optional<Shape> matrix = files.matrix;
    if (!matrix && inputs.coil_maps) {
      matrix = inputs.coil_maps->volumes.shape;
      matrix->z /= cfl::read_extents(files.scan)[cfl::slice];
    }
    inputs.scan = open_cfl_scan(files.scan, files.trajectory, matrix);
  }
  return inputs;
}

}  // namespace mrirecon
