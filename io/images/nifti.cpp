#include "io/images/nifti.hpp"

#include "io/images/nifti_io.hpp"
// The line above must come first.
#include <itkMetaDataObject.h>
#include <zlib.h>

#include <fstream>

#include "io/files.hpp"
#include "io/output_file.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

/// NIfTI-1 leaves ANALYZE's `db_name` unused, which lies here and has room for 17 letters.
constexpr std::size_t scan_hash_offset = 14;
constexpr std::size_t longest_scan_hash = 17;

/// The length of a .nii file, or of what a .nii.gz unpacks to, modulo 2^32 as gzip's trailer gives it. ITK does not
/// report a short read.
std::uint32_t unpacked_length(const std::filesystem::path& path) {
  if (path.extension() != ".gz") return static_cast<std::uint32_t>(file_size(path));
  std::uint32_t length = 0;
  std::ifstream(path, std::ios::binary).seekg(-4, std::ios::end).read(reinterpret_cast<char*>(&length), sizeof length);
  return length;
}

void select_whole(itk::ImageIOBase& io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) region.SetSize(axis, io.GetDimensions(axis));
  io.SetIORegion(region);
}

Geometry geometry_of(const itk::ImageIOBase& io, const Shape& matrix) {
  Geometry geometry{matrix};
  Vector origin{};
  for (int axis = 0; axis < 3; ++axis) {
    geometry.voxel_mm[axis] = io.GetSpacing(axis);
    origin[axis] = io.GetOrigin(axis);
    const std::vector<double> direction = io.GetDirection(axis);
    geometry.directions[axis] = {direction[0], direction[1], direction[2]};
  }
  geometry.centre_mm = step(origin, -1, geometry.position_of({0, 0, 0}));
  return geometry;
}

/// A field of the NIfTI header by its name in the standard, as text.
std::string header_field(const itk::ImageIOBase& io, const std::string& name) {
  std::string text;
  itk::ExposeMetaData(io.GetMetaDataDictionary(), name, text);
  return text;
}

Shape shape_of(const itk::ImageIOBase& io) {
  Shape shape{1, 1, 1};
  for (int axis = 0; axis < std::min<Index>(3, io.GetNumberOfDimensions()); ++axis)
    shape[axis] = static_cast<Index>(io.GetDimensions(axis));
  return shape;
}

}  // namespace

void check_unpacked_length(const std::filesystem::path& path, double bytes) {
  if (unpacked_length(path) != std::fmod(bytes, 0x1p32))
    throw Error("{} is truncated or damaged: its length does not match its header", path.string());
}

itk::NiftiImageIO::Pointer open_nifti(const std::filesystem::path& path) {
  check_readable(path);
  auto io = itk::NiftiImageIO::New();
  if (!ending_of(path).starts_with(".nii") || !io->CanReadFile(path.c_str()))
    throw Error("{} is not a NIfTI-1 image", path.string());
  io->SetFileName(path.string());
  with_itk_errors("read", path, [&] { io->ReadImageInformation(); });
  const Index size = voxels(shape_of(*io));
  if (io->GetNumberOfDimensions() > 4 || size > limits::matrix_voxels ||
      static_cast<Index>(io->GetImageSizeInPixels()) > size * limits::channels) {
    throw Error("{} is past the limits of four axes, {} voxels and {} volumes", path.string(), limits::matrix_voxels,
                limits::channels);
  }
  const auto length = std::stod(header_field(*io, "vox_offset")) +
                      static_cast<double>(io->GetImageSizeInPixels()) * std::stod(header_field(*io, "bitpix")) / 8;
  check_unpacked_length(path, length);
  return io;
}

/// ITK writes only whole images from memory. So it writes one of a single voxel, whose header is the same but for the
/// sizes.
std::string nifti_header(const std::filesystem::path& beside, const Geometry& geometry, Index volumes, bool is_complex,
                         const NiftiLabels& labels) {
  const std::filesystem::path path = beside.native() + ".header.nii";
  const unsigned axes = volumes > 1 ? 4 : 3;
  const auto io = itk::NiftiImageIO::New();
  io->SetNumberOfDimensions(axes);
  // ITK takes LPS coordinates, and converts them to NIfTI's RAS.
  const Vector origin = geometry.position_of({0, 0, 0});
  for (int axis = 0; axis < 3; ++axis) {
    const Vector& along = geometry.directions[axis];
    std::vector<double> direction{along.x, along.y, along.z};
    direction.resize(axes);
    io->SetDimensions(axis, 1);
    io->SetSpacing(axis, geometry.voxel_mm[axis]);
    io->SetOrigin(axis, origin[axis]);
    io->SetDirection(axis, direction);
  }
  if (volumes > 1) io->SetDimensions(3, 2);
  io->SetComponentType(itk::IOComponentEnum::FLOAT);
  io->SetPixelType(is_complex ? itk::IOPixelEnum::COMPLEX : itk::IOPixelEnum::SCALAR);
  io->SetNumberOfComponents(is_complex ? 2 : 1);
  io->SetFileName(path.string());
  select_whole(*io);
  const float blank[4] = {};
  with_itk_errors("write", beside, [&] { io->Write(blank); });
  std::string header(352, '\0');
  const bool whole = std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header)).good();
  remove(path);
  if (!whole) throw Error("{} could not be written whole; check the free space", beside.filename().string());
  constexpr std::size_t caption_offset = 148;
  constexpr std::size_t longest_caption = 79;
  labels.caption.copy(header.data() + caption_offset, longest_caption);
  labels.scan_hash.copy(header.data() + scan_hash_offset, longest_scan_hash);
  // In `dim_info`, two bits each number the axes of frequency, phase and slice.
  constexpr std::size_t axes_offset = 39;
  header[axes_offset] = static_cast<char>((labels.is_cartesian ? 1 | 2 << 2 : 0) | 3 << 4);
  // In `xyzt_units`, 2 stands for millimetres and 8 for seconds.
  constexpr std::size_t units_offset = 123;
  header[units_offset] = static_cast<char>(labels.step_ms ? 2 | 8 : 2);
  constexpr std::size_t step_offset = 92;
  const std::array step{static_cast<float>(labels.step_ms.value_or(1000) / 1000)};
  header.replace(step_offset, sizeof step, bytes_of(step));
  constexpr std::size_t sizes_offset = 42;
  const std::array sizes{static_cast<std::int16_t>(geometry.matrix.x), static_cast<std::int16_t>(geometry.matrix.y),
                         static_cast<std::int16_t>(geometry.matrix.z), static_cast<std::int16_t>(volumes)};
  return header.replace(sizes_offset, sizeof sizes, bytes_of(sizes));
}

std::string read_nifti_scan_hash(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::array<char, scan_hash_offset + longest_scan_hash + 1> header{};
  if (file) gzread(file.get(), header.data(), header.size() - 1);
  return header.data() + scan_hash_offset;
}

void write_nifti(const std::filesystem::path& path, const Geometry& geometry, std::span<const float> values,
                 bool is_complex) {
  OutputFile file(path);
  file.write(
      nifti_header(path, geometry, std::ssize(values) / ((is_complex ? 2 : 1) * voxels(geometry.matrix)), is_complex));
  file.write(bytes_of(values));
  file.close();
}

SuppliedMaps read_nifti_maps(const std::filesystem::path& path) {
  const auto io = open_nifti(path);
  if (io->GetPixelType() != itk::IOPixelEnum::COMPLEX)
    throw Error("{} cannot be coil maps, which are complex with axes (x, y, z, coil)", path.string());
  const Shape shape = shape_of(*io);
  HostArray<Complex> values(io->GetImageSizeInPixels());
  select_whole(*io);
  with_itk_errors("read", path, [&] {
    if (io->GetComponentType() == itk::IOComponentEnum::FLOAT) return io->Read(values.data());
    std::vector<double> wide(2 * values.size());
    io->Read(wide.data());
    std::ranges::transform(wide, reinterpret_cast<float*>(values.data()),
                           [](double part) { return static_cast<float>(part); });
  });
  SuppliedMaps maps{{shape, std::ssize(values) / voxels(shape), std::move(values)}, {}};
  if (io->GetNumberOfDimensions() >= 3) {
    // Arrays saved without a thought for geometry get unit voxels with the first one at the origin.
    const Geometry geometry = geometry_of(*io, shape);
    if (distance(geometry.position_of({0, 0, 0}), {}) > 1e-3) maps.geometry = geometry;
  }
  return maps;
}

}  // namespace mrirecon
