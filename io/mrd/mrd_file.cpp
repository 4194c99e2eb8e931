#include "io/mrd/mrd_file.hpp"

#include <algorithm>

#include "io/mrd/record_types.hpp"
#include "io/mrd/xml_header.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

using hdf5::check;
using hdf5::Id;

/// The memory that HDF5 reads variable-length data into. It is reused from block to block, and its fixed size stops a
/// damaged length from allocating.
class Arena {
 public:
  Arena() {
    check(H5Pset_vlen_mem_manager(
        transfer_, allocate, this, [](void* /*memory*/, void* /*arena*/) {}, nullptr));
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() = default;

  void reset(std::size_t bytes) {
    if (bytes > capacity_) memory_ = std::make_unique_for_overwrite<std::byte[]>(capacity_ = bytes);
    used_ = 0;
  }
  [[nodiscard]] hid_t transfer() const { return transfer_; }

 private:
  static void* allocate(std::size_t bytes, void* self) {
    Arena& arena = *static_cast<Arena*>(self);
    bytes = (bytes + 15) / 16 * 16;
    if (bytes > arena.capacity_ - arena.used_) return nullptr;
    return arena.memory_.get() + std::exchange(arena.used_, arena.used_ + bytes);
  }

  Id transfer_{H5Pcreate(H5P_DATASET_XFER)};
  std::unique_ptr<std::byte[]> memory_;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

Id open_file(const std::filesystem::path& path) {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

/// The group called "dataset", or else the only one that holds a scan.
Id open_scan_group(hid_t file) {
  std::vector<std::string> scans;
  const auto visit = [](hid_t root, const char* name, const H5L_info_t* link, void* found) {
    const auto holds = [&](const char* member) {
      return H5Lexists(root, (std::string(name) + member).c_str(), H5P_DEFAULT) > 0;
    };
    if (link->type == H5L_TYPE_HARD && holds("/xml") && holds("/data")) {
      static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    }
    return herr_t{0};
  };
  check(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &scans));
  if (std::ranges::count(scans, "dataset") > 0) scans = {"dataset"};
  if (scans.empty()) throw Error("this HDF5 file is not an ISMRMRD scan: no group holds both 'xml' and 'data'");
  if (scans.size() > 1) {
    throw Error("the file holds {} scans, such as '{}' and '{}'; copy one to a file of its own", scans.size(), scans[0],
                scans[1]);
  }
  return Id(H5Gopen2(file, scans.front().c_str(), H5P_DEFAULT));
}

std::string read_xml(hid_t group, Arena& arena) {
  const Id dataset(H5Dopen2(group, "xml", H5P_DEFAULT));
  const Id type(H5Dget_type(dataset));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))) != 1) {
    throw Error("the file's 'xml' is not one string, so it has no header");
  }
  if (H5Tis_variable_str(type) > 0) {
    arena.reset(limits::header_bytes);
    char* text = nullptr;
    if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, arena.transfer(), &text) < 0) {
      throw Error("the XML header is damaged, or longer than the limit of {} MiB", limits::header_bytes >> 20);
    }
    return text == nullptr ? "" : text;
  }
  if (H5Tget_size(type) > limits::header_bytes) {
    throw Error("the XML header is longer than the limit of {} MiB", limits::header_bytes >> 20);
  }
  std::vector<char> text(H5Tget_size(type) + 1);
  check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()));
  return text.data();
}

std::size_t sample_floats(const AcquisitionHeader& header) { return std::size_t{2} * header.samples * header.channels; }
std::size_t trajectory_floats(const AcquisitionHeader& header) {
  return std::size_t{header.samples} * header.trajectory_columns;
}
std::size_t payload_bytes(const AcquisitionHeader& header) {
  return 4 * (sample_floats(header) + trajectory_floats(header));
}

class MrdFile final : public ScanSource {
 public:
  explicit MrdFile(const std::filesystem::path& path)
      : file_(open_file(path)), group_(open_scan_group(file_)), records_(H5Dopen2(group_, "data", H5P_DEFAULT)) {
    header = parse_xml_header(read_xml(group_, arena_));
    hdf5::check_record_type(Id(H5Dget_type(records_)));
    const Id space(H5Dget_space(records_));
    const Index count = check(H5Sget_simple_extent_npoints(space));
    if (H5Sget_simple_extent_ndims(space) != 1) throw Error("the file's 'data' is not a flat list of acquisitions");
    // Each record has a payload, and those are never compressed, so the file's size bounds what it can truly hold.
    const std::uintmax_t file_bytes = std::filesystem::file_size(path);
    if (count > limits::acquisitions || static_cast<std::uintmax_t>(count) > file_bytes / 8) {
      throw Error("the file claims {} acquisitions, more than it can hold or than the limit of {}", count,
                  limits::acquisitions);
    }
    index.resize(count);
    const Id type = hdf5::header_type();
    for (Index first = 0; first < count; first += block_records) {
      read_run(first, std::min(block_records, count - first), type, index.data() + first);
    }
    std::uintmax_t claimed = 0;
    for (Index i = 0; i < count; ++i) {
      if (index[i].has_any(Flag::compression_1, Flag::compression_2, Flag::compression_3, Flag::compression_4))
        continue;
      claimed += payload_bytes(index[i]);
      if (claimed > file_bytes)
        throw Error("the headers up to acquisition {} claim more samples than the file holds; convert it again", i);
    }
  }

  void read(const Readouts& readouts, const Visitor& visit) override {
    const hdf5::Quiet quiet;
    const Id type = hdf5::payload_type();
    for (auto next = readouts.begin(); next != readouts.end();) {
      std::vector<hsize_t> block;
      std::size_t bytes = 0;
      for (; next != readouts.end() && std::ssize(block) < block_records && bytes < block_bytes; ++next) {
        block.push_back(*next);
        bytes += payload_bytes(index[*next]);
      }
      // The spare room lets a payload longer than its header says be read, and so be named in the error.
      arena_.reset(bytes + 2 * block_bytes);
      std::vector<hdf5::Payload> payloads(block.size());
      const Id selection(H5Dget_space(records_));
      check(H5Sselect_elements(selection, H5S_SELECT_SET, block.size(), block.data()));
      read_selection(selection, block.size(), type, payloads.data());
      for (std::size_t i = 0; i < block.size(); ++i) visit(checked(block[i], payloads[i]));
    }
  }

 private:
  static constexpr Index block_records = 256;
  static constexpr std::size_t block_bytes = std::size_t{8} << 20;

  void read_selection(hid_t selection, hsize_t count, hid_t type, void* to) {
    check(H5Dread(records_, type, Id(H5Screate_simple(1, &count, nullptr)), selection, arena_.transfer(), to));
  }

  void read_run(hsize_t first, hsize_t count, hid_t type, void* to) {
    const Id selection(H5Dget_space(records_));
    check(H5Sselect_hyperslab(selection, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
    read_selection(selection, count, type, to);
  }

  [[nodiscard]] Acquisition checked(hsize_t number, const hdf5::Payload& payload) const {
    const AcquisitionHeader& head = index[number];
    if (payload.samples.len != sample_floats(head)) {
      throw Error(
          "acquisition {} has a payload of {} numbers, but its header gives {} samples of {} channels; convert "
          "the scan again",
          number, payload.samples.len, head.samples, head.channels);
    }
    if (head.trajectory_columns > 0 && payload.trajectory.len != trajectory_floats(head)) {
      throw Error(
          "acquisition {} has a trajectory of {} numbers, but its header gives {} samples of {} columns; convert "
          "the scan again",
          number, payload.trajectory.len, head.samples, head.trajectory_columns);
    }
    return {head,
            {static_cast<const float*>(payload.trajectory.p), trajectory_floats(head)},
            {static_cast<const Complex*>(payload.samples.p), payload.samples.len / 2}};
  }

  Id file_;
  Id group_;
  Id records_;
  Arena arena_;
};

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  const hdf5::Quiet quiet;
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::unique_ptr<ScanSource> open_mrd_file(const std::filesystem::path& path) {
  const hdf5::Quiet quiet;
  return std::make_unique<MrdFile>(path);
}

}  // namespace mrirecon
