#include "io/inputs.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/cfl/cfl_scan.hpp"
#include "io/files.hpp"
#include "io/images/nifti.hpp"
#include "io/images/placed_image.hpp"
#include "io/images/sidecar.hpp"
#include "io/mrd/message_reader.hpp"
#include "io/mrd/mrd_file.hpp"
#include "io/mrd/stream_file.hpp"
#include "io/pulseq/sequenced_scan.hpp"
#include "io/signal_models.hpp"
#include "io/twix/measurements.hpp"
#include "io/twix/twix_file.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/opposite.hpp"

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
  const HostArray<Complex> by_slice = maps.values;
  for (Index i = 0; i < slices * coils; ++i) {
    std::copy_n(by_slice.begin() + i * size, size, maps.values.begin() + (i % coils * slices + i / coils) * size);
  }
  return maps;
}

SuppliedMaps read_maps(const std::filesystem::path& path) {
  const bool is_cfl = cfl::names_array(path);
  const auto read = [is_cfl](const std::filesystem::path& file) {
    return is_cfl ? SuppliedMaps{read_cfl_maps(file), {}} : read_nifti_maps(file);
  };
  SuppliedMaps maps = read(path);
  const std::filesystem::path beside = sibling(path, "_background" + (is_cfl ? ".cfl" : ending_of(path)));
  if (std::error_code ignored; !exists(beside, ignored)) return maps;
  Volumes background = read(beside).volumes;
  if (background.shape != maps.volumes.shape || background.count != 1)
    throw Error("{} is not one volume of the size of the coil maps beside it; remove it", beside.string());
  maps.background = std::move(background);
  return maps;
}

bool names_pipe(const std::filesystem::path& path) {
  std::error_code ignored;
  return path == "-" || is_fifo(path, ignored);
}

std::unique_ptr<ScanSource> open_mrd(const std::filesystem::path& path, const GroupChoice& group) {
  const bool is_pipe = names_pipe(path);
  if (!is_pipe && is_hdf5(path)) return open_mrd_file(path, group);
  if (!group.name.empty()) throw Error("{} is only for an HDF5 file", group.option);
  if (is_pipe) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
    if (path != "-" && !pipe) throw Error("cannot read {}: {}", path.string(), system_reason());
    return read_mrd_stream(pipe ? pipe.get() : stdin, File::scratch(std::filesystem::temp_directory_path()));
  }
  File file = File::open(path);
  std::string first(std::min<std::uint64_t>(file.size(), 8), '\0');
  file.read(0, first.data(), first.size());
  refuse_known_format(first);
  if (pulseq::is_sequence_file(path) && !MessageReader::can_begin(first))
    throw Error("{} is a sequence and no scan; give it with --sequence", path.string());
  if (!MessageReader::can_begin(first)) {
    throw Error("{} is {}: a scan must be ISMRMRD or fastMRI HDF5, an MRD v1 stream, Siemens twix or BART's .cfl",
                path.string(), first.empty() ? "empty" : "not in a known format");
  }
  return open_mrd_stream(std::move(file));
}

/// A scan in any container but BART's, told by its content, and placed by its sequence if it has one.
std::unique_ptr<ScanSource> open_scan(const std::filesystem::path& path, const GroupChoice& group,
                                      std::optional<Index> measurement = {}, const std::filesystem::path& given = {}) {
  if (!names_pipe(path)) check_readable(path);
  std::optional<pulseq::SequenceFile> sequence;
  if (!given.empty()) sequence = pulseq::read_sequence_file(given);
  TwixScan scan{};
  if (is_twix_file(path)) {
    if (!group.name.empty()) throw Error("{} is only for an HDF5 file", group.option);
    scan = open_twix(File::open(path), measurement, sequence.has_value());
  } else {
    if (measurement) throw Error("--measurement is only for a Siemens .dat");
    scan.source = open_mrd(path, group);
  }
  if (!sequence && !scan.signature.empty()) sequence = pulseq::find_sequence(folder_of(path), scan.signature);
  if (sequence) return pulseq::apply_sequence(std::move(scan.source), scan.signature, std::move(*sequence));
  if (scan.is_pulseq) {
    throw Error("{} is a Pulseq scan, which only its sequence can place; give the .seq file with --sequence{}",
                path.string(),
                scan.signature.empty() ? "" : ", or put it beside the scan. Its MD5 signature is " + scan.signature);
  }
  return std::move(scan.source);
}

}  // namespace

bool is_twix_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return path != "-" && is_regular_file(path, ignored) && twix::is_twix(File::open(path)) && !is_hdf5(path);
}

std::vector<std::filesystem::path> InputFiles::all() const {
  std::vector<std::filesystem::path> paths;
  for (const std::filesystem::path& path :
       {scan, trajectory, coil_maps, prior, field_map, noise, sequence, opposite, basis, schedule, dictionary}) {
    paths.push_back(path == "-" ? "/dev/stdin" : path);
    if (cfl::names_array(path)) paths.insert(paths.end(), {cfl::data_file(path), cfl::header_file(path)});
  }
  return paths;
}

Inputs open_side_inputs(const InputFiles& files, bool scan_has_geometry) {
  Inputs inputs;
  if (!files.noise.empty()) inputs.noise = open_scan(files.noise, {files.noise_group, "--noise-group"});
  if (!files.coil_maps.empty()) inputs.coil_maps = read_maps(files.coil_maps);
  if (!files.basis.empty()) inputs.basis = std::make_shared<Curves>(read_basis(files.basis));
  if (!files.schedule.empty()) inputs.schedule = std::make_shared<Schedule>(read_schedule(files.schedule));
  if (!files.dictionary.empty()) inputs.dictionary = std::make_shared<Dictionary>(read_dictionary(files.dictionary));
  if (!files.prior.empty()) inputs.prior = read_placed_image(files.prior, ImageUse::prior, scan_has_geometry);
  if (const std::string ending = ending_of(files.field_map); ending.starts_with(".nii") || ending == ".nrrd") {
    inputs.field_map = read_placed_image(files.field_map, ImageUse::field_map, scan_has_geometry);
    inputs.field_units = field_units_of(files.field_map);
  } else if (!files.field_map.empty() && cfl::names_array(files.field_map)) {
    inputs.field_map = read_placed_image(files.field_map, ImageUse::field_map, false);
  } else if (!files.field_map.empty()) {
    inputs.field_scan = open_scan(files.field_map, {});
  }
  return inputs;
}

Inputs open_inputs(const InputFiles& files) {
  if (files.scan.empty()) throw Error("the scan's file name is empty");
  const bool is_cfl = cfl::names_array(files.scan);
  if (!is_cfl && (!files.trajectory.empty() || files.matrix))
    throw Error("--trajectory and --matrix are only for a .cfl scan");
  if (is_cfl && !files.group.empty()) throw Error("--group is only for an HDF5 file");
  if (is_cfl && (files.measurement || !files.sequence.empty()))
    throw Error("--measurement and --sequence are not for a .cfl scan");
  auto scan = is_cfl ? nullptr : open_scan(files.scan, {files.group}, files.measurement, files.sequence);
  if (!files.opposite.empty()) {
    if (is_cfl) throw Error("--opposite is not for a .cfl scan");
    if (files.field_map.empty()) throw Error("--opposite needs --field-map");
    scan = join_opposite_scans(std::move(scan), open_scan(files.opposite, {}));
  }
  Inputs inputs = open_side_inputs(files, !is_cfl);
  inputs.scan = std::move(scan);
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
