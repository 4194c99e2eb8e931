#include "io/images/nifti_volume.hpp"

#include "io/images/nifti_io.hpp"
// The line above must come first.
#include <nifti1_io.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "io/files.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

template <class Stored>
void widen(const char* bytes, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored value{};
    std::memcpy(&value, bytes + i * sizeof value, sizeof value);
    values[i] = static_cast<float>(value);
  }
}

struct RealType {
  int bytes;
  void (*convert)(const char*, std::span<float>);
};

template <class Stored>
constexpr RealType real_type{sizeof(Stored), widen<Stored>};

std::optional<NiftiVolume::Affine> affine_of(const nifti_1_header& header) {
  if (header.sform_code <= 0 && header.qform_code <= 0) return std::nullopt;
  const mat44 qform =
      nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d, header.qoffset_x, header.qoffset_y,
                             header.qoffset_z, header.pixdim[1], header.pixdim[2], header.pixdim[3], header.pixdim[0]);
  const float* sform[] = {header.srow_x, header.srow_y, header.srow_z};
  NiftiVolume::Affine affine{};
  for (int row = 0; row < 3; ++row) {
    const float* numbers = header.sform_code > 0 ? sform[row] : qform.m[row];
    // From RAS to LPS.
    const double sign = row < 2 ? -1 : 1;
    affine.origin_mm[row] = sign * numbers[3];
    for (int axis = 0; axis < 3; ++axis) affine.steps_mm[axis][row] = sign * numbers[axis];
  }
  return affine;
}

}  // namespace

NiftiVolume read_nifti_volume(const std::filesystem::path& path) {
  check_readable(path);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  nifti_1_header header{};
  if (!ending_of(path).starts_with(".nii") || !file || gzfread(&header, sizeof header, 1, file.get()) != 1 ||
      std::memcmp(header.magic, "n+1", 4) != 0)
    throw Error("{} is not a NIfTI-1 image", path.string());
  const bool is_swapped = header.sizeof_hdr != sizeof header;
  if (is_swapped) swap_nifti_header(&header, 1);

  const std::map<int, RealType> types{{DT_INT8, real_type<std::int8_t>},   {DT_UINT8, real_type<std::uint8_t>},
                                      {DT_INT16, real_type<std::int16_t>}, {DT_UINT16, real_type<std::uint16_t>},
                                      {DT_INT32, real_type<std::int32_t>}, {DT_UINT32, real_type<std::uint32_t>},
                                      {DT_INT64, real_type<std::int64_t>}, {DT_UINT64, real_type<std::uint64_t>},
                                      {DT_FLOAT32, real_type<float>},      {DT_FLOAT64, real_type<double>}};
  NiftiVolume volume{{1, 1, 1}, {}, affine_of(header)};
  bool is_one_volume = types.contains(header.datatype) && header.dim[0] >= 1 && header.dim[0] <= 7;
  for (int axis = 0; is_one_volume && axis < header.dim[0]; ++axis) {
    if (axis < 3) volume.shape[axis] = header.dim[axis + 1];
    is_one_volume = header.dim[axis + 1] == 1 || (axis < 3 && header.dim[axis + 1] > 1);
  }
  if (!is_one_volume) throw Error("{} must be one volume of real values", path.string());
  const Index size = voxels(volume.shape);
  if (size > limits::matrix_voxels)
    throw Error("{} is past the limit of {} voxels", path.string(), limits::matrix_voxels);
  if (const int unit = header.xyzt_units & 7; unit == NIFTI_UNITS_METER || unit == NIFTI_UNITS_MICRON)
    throw Error("{} gives its geometry in metres or micrometres; save it in millimetres", path.string());

  const RealType type = types.at(header.datatype);
  const double offset = header.vox_offset >= 352 && header.vox_offset < 1e9 ? header.vox_offset : 352;
  check_unpacked_length(path, offset + static_cast<double>(size * type.bytes));
  std::vector<char> bytes(size * type.bytes);
  gzseek(file.get(), static_cast<z_off_t>(offset), SEEK_SET);
  if (gzfread(bytes.data(), bytes.size(), 1, file.get()) != 1) throw Error("{} is truncated or damaged", path.string());
  if (is_swapped && type.bytes > 1) nifti_swap_Nbytes(size, type.bytes, bytes.data());
  volume.values.resize(size);
  type.convert(bytes.data(), volume.values);
  if (std::isnormal(header.scl_slope)) {
    for (float& value : volume.values)
      value = value * header.scl_slope + (std::isfinite(header.scl_inter) ? header.scl_inter : 0);
  }
  return volume;
}

}  // namespace mrirecon
