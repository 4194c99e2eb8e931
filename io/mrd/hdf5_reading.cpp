#include "io/mrd/hdf5_reading.hpp"

#include <atomic>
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

}  // namespace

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
    return HeapReader(dataset, type).read_text(place);
  }
  check_size(H5Tget_size(type));
  std::vector<char> text(H5Tget_size(type) + 1);
  check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()));
  return text.data();
}

}  // namespace mrirecon::hdf5
