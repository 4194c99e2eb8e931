#include "io/images/nifti_io.hpp"
// The line above must come first.
#include <nifti1_io.h>
#include <zlib.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <map>

#include "io/files.hpp"
#include "io/images/stored_image.hpp"

namespace mrirecon {
namespace {

template <class Stored>
void widen(const char* bytes, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored value{};
    std::memcpy(&value, bytes + i * sizeof value, sizeof value);
    if constexpr (std::is_arithmetic_v<Stored>) {
      values[i] = static_cast<float>(value);
    } else {
      values[i] = static_cast<float>(std::abs(value));
    }
  }
}

struct StoredType {
  int bytes;
  void (*convert)(const char*, std::span<float>);
  bool is_real;
};

template <class Stored>
constexpr StoredType stored_type{sizeof(Stored), widen<Stored>, std::is_arithmetic_v<Stored>};

std::optional<StoredImage::Affine> affine_of(const nifti_1_header& header) {
  if (header.sform_code <= 0 && header.qform_code <= 0) return std::nullopt;
  const mat44 qform =
      nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d, header.qoffset_x, header.qoffset_y,
                             header.qoffset_z, header.pixdim[1], header.pixdim[2], header.pixdim[3], header.pixdim[0]);
  const float* sform[] = {header.srow_x, header.srow_y, header.srow_z};
  StoredImage::Affine affine{};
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

StoredImage read_stored_nifti(const std::filesystem::path& path, Content content) {
  check_readable(path);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  nifti_1_header header{};
  if (!ending_of(path).starts_with(".nii") || !file || gzfread(&header, sizeof header, 1, file.get()) != 1 ||
      std::memcmp(header.magic, "n+1", 4) != 0)
    throw Error("{} is not a NIfTI-1 image", path.string());
  const bool is_swapped = header.sizeof_hdr != sizeof header;
  if (is_swapped) swap_nifti_header(&header, 1);

  const std::map<int, StoredType> types{{DT_INT8, stored_type<std::int8_t>},
                                        {DT_UINT8, stored_type<std::uint8_t>},
                                        {DT_INT16, stored_type<std::int16_t>},
                                        {DT_UINT16, stored_type<std::uint16_t>},
                                        {DT_INT32, stored_type<std::int32_t>},
                                        {DT_UINT32, stored_type<std::uint32_t>},
                                        {DT_INT64, stored_type<std::int64_t>},
                                        {DT_UINT64, stored_type<std::uint64_t>},
                                        {DT_FLOAT32, stored_type<float>},
                                        {DT_FLOAT64, stored_type<double>},
                                        {DT_COMPLEX64, stored_type<std::complex<float>>},
                                        {DT_COMPLEX128, stored_type<std::complex<double>>}};
  const std::span extents(header.dim + 1, std::clamp<int>(header.dim[0], 0, 7));
  if (!types.contains(header.datatype) || header.dim[0] > 7 || extents.empty() || std::ranges::min(extents) < 1)
    throw Error("{} must be {}", path.string(),
                content == Content::any ? "an image of numbers" : "one volume of real values");
  const StoredType type = types.at(header.datatype);
  StoredImage volume{{1, 1, 1}, 1, {}, affine_of(header)};
  for (int axis = 0; axis < std::ssize(extents); ++axis)
    (axis < 3 ? volume.shape[axis] : volume.frames) *= extents[axis];
  check_content(path, content, static_cast<double>(voxels(volume.shape)) * static_cast<double>(volume.frames),
                type.is_real && volume.frames == 1);
  const Index size = voxels(volume.shape) * volume.frames;
  if (const int unit = header.xyzt_units & 7; unit == NIFTI_UNITS_METER || unit == NIFTI_UNITS_MICRON)
    throw Error("{} gives its geometry in metres or micrometres; save it in millimetres", path.string());

  const double offset = header.vox_offset >= 352 && header.vox_offset < 1e9 ? header.vox_offset : 352;
  check_unpacked_length(path, offset + static_cast<double>(size * type.bytes));
  std::vector<char> bytes(size * type.bytes);
  gzseek(file.get(), static_cast<z_off_t>(offset), SEEK_SET);
  if (gzfread(bytes.data(), bytes.size(), 1, file.get()) != 1) throw Error("{} is truncated or damaged", path.string());
  const int parts = type.is_real ? 1 : 2;
  if (is_swapped && type.bytes > 1) nifti_swap_Nbytes(size * parts, type.bytes / parts, bytes.data());
  volume.values.resize(size);
  type.convert(bytes.data(), volume.values);
  if (std::isnormal(header.scl_slope)) {
    for (float& value : volume.values)
      value = value * header.scl_slope + (std::isfinite(header.scl_inter) ? header.scl_inter : 0);
  }
  return volume;
}

}  // namespace mrirecon
