#include "io/mrd/hdf5_reading.hpp"

#include <atomic>
#include <map>
#include <vector>

#include "io/mrd/hdf5_heap.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::hdf5 {
namespace {

std::atomic<hid_t> unshared_driver = H5I_INVALID_HID;

/// The usual driver, but one that takes no two openings for the same file. HDF5 shares what is open between those that
/// it does, and refuses a file that a host program has open in another mode. `path` is any file.
hid_t register_unshared_driver(const std::filesystem::path& path) {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_fapl_sec2(access));
  H5FD_t* usual = H5FDopen(path.c_str(), H5F_ACC_RDONLY, access, HADDR_UNDEF);
  check(usual == nullptr ? -1 : 0);
  H5FD_class_t driver = *usual->cls;
  H5FDclose(usual);
  driver.cmp = nullptr;
  // A host program may close HDF5 and go on.
  driver.terminate = [] {
    unshared_driver = H5I_INVALID_HID;
    return herr_t{0};
  };
  return check(H5FDregister(&driver));
}

void check_type(hid_t type, int depth) {
  const std::size_t bytes = H5Tget_size(type);
  bool is_sound = bytes > 0 && bytes <= 65536 && depth < 8;
  const H5T_class_t kind = is_sound ? H5Tget_class(type) : H5T_NO_CLASS;
  if (kind == H5T_INTEGER || kind == H5T_FLOAT) is_sound = standard_number(type) >= 0;
  if (kind == H5T_VLEN || kind == H5T_ARRAY) check_type(Id(H5Tget_super(type)), depth + 1);
  if (kind == H5T_ARRAY) {
    std::vector<hsize_t> extents(check(H5Tget_array_ndims(type)));
    check(H5Tget_array_dims2(type, extents.data()));
    auto product = static_cast<double>(H5Tget_size(Id(H5Tget_super(type))));
    for (const hsize_t extent : extents) product *= static_cast<double>(extent);
    is_sound = product == static_cast<double>(bytes);
  }
  if (kind == H5T_COMPOUND) {
    std::multimap<std::size_t, std::size_t> members;
    for (int i = 0; i < check(H5Tget_nmembers(type)); ++i) {
      const Id member(H5Tget_member_type(type, i));
      check_type(member, depth + 1);
      members.emplace(H5Tget_member_offset(type, i), H5Tget_size(member));
    }
    std::size_t end = 0;
    for (const auto& member : members) {
      is_sound = is_sound && member.first >= end && member.first <= bytes && member.second <= bytes - member.first;
      end = member.first + member.second;
    }
  }
  if (!is_sound) refuse_damaged("the description of its records is not consistent");
}

}  // namespace

void check_description(hid_t dataset, std::uint64_t file_bytes) {
  const Id type(H5Dget_type(dataset));
  check_type(type, 0);
  const Id creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) != H5D_CHUNKED) return;
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = check(H5Pget_chunk(creation, extents.size(), extents.data()));
  auto chunk_bytes = static_cast<double>(H5Tget_size(type));
  for (int axis = 0; axis < std::min(rank, H5S_MAX_RANK); ++axis) chunk_bytes *= static_cast<double>(extents[axis]);
  if (chunk_bytes > 0x1p26 + 32 * static_cast<double>(file_bytes))
    refuse_damaged("a chunk is far larger than the file");
}

Id open_file(const std::filesystem::path& path) {
  if (unshared_driver == H5I_INVALID_HID) unshared_driver = register_unshared_driver(path);
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_driver(access, unshared_driver, nullptr));
  check(H5Pset_file_locking(access, false, true));
  // Records are read once and in order, so a cache that grows with the file gains nothing.
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  check(H5Pget_mdc_config(access, &cache));
  cache.max_size = cache.initial_size;
  check(H5Pset_mdc_config(access, &cache));
  return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

std::string file_name(hid_t object) {
  std::string name(check(H5Fget_name(object, nullptr, 0)), '\0');
  check(H5Fget_name(object, name.data(), name.size() + 1));
  return name;
}

std::string read_xml(hid_t group, const char* name) {
  const Id dataset(H5Dopen2(group, name, H5P_DEFAULT));
  const Id type(H5Dget_type(dataset));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))) != 1) {
    throw Error("the file's '{}' is not one string, so it has no header", name);
  }
  const auto check_size = [](std::size_t bytes) {
    if (bytes > limits::header_bytes)
      throw Error("the XML header is damaged, or longer than the limit of {} MiB", limits::header_bytes >> 20);
  };
  if (H5Tis_variable_str(type) > 0) {
    ArrayPlace place{};
    check(H5Dread(dataset, HeapReader::place_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, &place));
    check_size(HeapReader::length(place));
    return HeapReader(file_name(dataset), heap_layout(dataset, type)).read_text(place);
  }
  check_size(H5Tget_size(type));
  std::vector<char> text(H5Tget_size(type) + 1);
  check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()));
  return text.data();
}

}  // namespace mrirecon::hdf5
