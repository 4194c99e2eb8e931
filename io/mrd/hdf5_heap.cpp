#include "io/mrd/hdf5_heap.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "io/mrd/hdf5_reading.hpp"

namespace mrirecon::hdf5 {
namespace {

constexpr const char* place_tag = "mrirecon array place";

/// The conversion from a variable-length type to an ArrayPlace, which keeps the stored bytes. They may be fewer.
herr_t keep_place(hid_t from, hid_t to, H5T_cdata_t* task, std::size_t count, std::size_t stride,
                  std::size_t /*background_stride*/, void* data, void* /*background*/, hid_t /*transfer*/) {
  if (task->command == H5T_CONV_INIT) {
    const std::unique_ptr<char, herr_t (*)(void*)> tag(H5Tget_tag(to), H5free_memory);
    task->need_bkg = H5T_BKG_NO;
    return tag && std::strcmp(tag.get(), place_tag) == 0 && H5Tget_size(from) <= sizeof(ArrayPlace) ? 0 : -1;
  }
  if (task->command != H5T_CONV_CONV || stride != 0) return 0;
  const std::size_t stored = H5Tget_size(from);
  auto* bytes = static_cast<char*>(data);
  for (std::size_t i = count; i-- > 1;) std::memmove(bytes + i * sizeof(ArrayPlace), bytes + i * stored, stored);
  return 0;
}

void require(bool holds, const char* otherwise) {
  if (!holds) refuse_damaged(otherwise);
}

/// The first needs no conversion.
std::array<hid_t, 20> standard_numbers() {
  return {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_STD_I8LE,  H5T_STD_I8BE,  H5T_STD_U8LE,
          H5T_STD_U8BE,   H5T_STD_I16LE,  H5T_STD_I16BE,  H5T_STD_U16LE,  H5T_STD_U16BE, H5T_STD_I32LE, H5T_STD_I32BE,
          H5T_STD_U32LE,  H5T_STD_U32BE,  H5T_STD_I64LE,  H5T_STD_I64BE,  H5T_STD_U64LE, H5T_STD_U64BE};
}

}  // namespace

int standard_number(hid_t type) {
  const auto all = standard_numbers();
  const auto* found = std::ranges::find_if(all, [type](hid_t each) { return H5Tequal(each, type) > 0; });
  return found == all.end() ? -1 : static_cast<int>(found - all.begin());
}

HeapLayout heap_layout(hid_t dataset, hid_t member) {
  // Its records would hold addresses in files that HDF5 does not name.
  if (H5Pget_layout(Id(H5Dget_create_plist(dataset))) == H5D_VIRTUAL)
    throw Error("the scan is a virtual HDF5 dataset, which is not supported; give the file that holds its records");
  HeapLayout layout{.number = standard_number(Id(H5Tget_super(member)))};
  const Id creation(H5Fget_create_plist(Id(H5Iget_file_id(dataset))));
  check(H5Pget_userblock(creation, &layout.base));
  check(H5Pget_sizes(creation, &layout.address_bytes, &layout.length_bytes));
  if (std::max(layout.address_bytes, layout.length_bytes) > 8)
    throw Error("the HDF5 file has addresses of over 64 bits, which are not supported; copy it with h5repack");
  return layout;
}

HeapReader::HeapReader(const std::filesystem::path& path, const HeapLayout& layout)
    : file_(File::open(path)), file_bytes_(file_.size()), layout_(layout) {}

Id HeapReader::place_type() {
  Id type(H5Tcreate(H5T_OPAQUE, sizeof(ArrayPlace)));
  check(H5Tset_tag(type, place_tag));
  const Id array(H5Tvlen_create(H5T_NATIVE_FLOAT));
  H5T_cdata_t* unused = nullptr;
  // HDF5 keeps a conversion until a host program closes it.
  static std::mutex registering;
  const std::scoped_lock lock(registering);
  if (H5Tfind(array, type, &unused) == nullptr) check(H5Tregister(H5T_PERS_SOFT, place_tag, array, type, keep_place));
  return type;
}

std::size_t HeapReader::length(const ArrayPlace& place) { return number_at(place.data(), 4); }

/// A collection is a header and then objects, each a header and data, all padded to multiples of eight bytes.
std::uint64_t HeapReader::find(const ArrayPlace& place, std::uint64_t bytes) const {
  constexpr std::uint64_t header_bytes = 16;
  const std::uint64_t address = number_at(place.data() + 4, layout_.address_bytes);
  const std::uint64_t wanted = number_at(place.data() + 4 + layout_.address_bytes, 4);
  require(address <= file_bytes_ && layout_.base + address + header_bytes <= file_bytes_, "samples lie past its end");
  const std::uint64_t start = layout_.base + address;

  std::array<std::byte, 2048> window;
  std::uint64_t window_end = 0;
  std::uint64_t window_start = 0;
  const auto header_at = [&](std::uint64_t at) {
    if (at + header_bytes > window_end) {
      window_start = at;
      window_end = std::min(at + window.size(), file_bytes_);
      file_.read(at, window.data(), window_end - at);
    }
    return window.data() + (at - window_start);
  };

  const std::byte* collection = header_at(start);
  require(std::memcmp(collection, "GCOL\1", 5) == 0, "a heap of samples has the wrong signature");
  const std::uint64_t size = number_at(collection + 8, layout_.length_bytes);
  require(size <= file_bytes_ - start, "a heap of samples runs past its end");
  const std::uint64_t end = start + size;
  std::uint64_t at = start + header_bytes;
  // Objects are numbered in 16 bits, and number 0 is the free space after them.
  for (int objects = 0; objects < 65535 && at + header_bytes <= end; ++objects) {
    const std::byte* object = header_at(at);
    const std::uint64_t number = number_at(object, 2);
    const std::uint64_t stored = number_at(object + 8, layout_.length_bytes);
    at += header_bytes;
    if (number == 0 || stored > end - at) break;
    if (number == wanted) {
      require(stored == bytes, "an array has another length in its heap than in its record");
      return at;
    }
    at += (stored + 7) / 8 * 8;
  }
  refuse_damaged("an array is missing from its heap");
}

std::string HeapReader::read_text(const ArrayPlace& place) const {
  std::string text(length(place), '\0');
  if (!text.empty()) file_.read(find(place, text.size()), text.data(), text.size());
  return text;
}

void HeapReader::read(const ArrayPlace& place, std::span<float> to) const {
  if (to.empty()) return;
  if (layout_.number == 0) return file_.read(find(place, to.size_bytes()), to.data(), to.size_bytes());
  const hid_t number = standard_numbers().at(layout_.number);
  const std::size_t bytes = to.size() * H5Tget_size(number);
  const std::uint64_t offset = find(place, bytes);
  std::vector<std::byte> stored(std::max(bytes, to.size_bytes()));
  file_.read(offset, stored.data(), bytes);
  static std::mutex converting;
  const std::scoped_lock lock(converting);
  const Quiet quiet;
  check(H5Tconvert(number, H5T_NATIVE_FLOAT, to.size(), stored.data(), nullptr, H5P_DEFAULT));
  std::memcpy(to.data(), stored.data(), to.size_bytes());
}

}  // namespace mrirecon::hdf5
