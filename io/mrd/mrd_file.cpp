#include "io/mrd/mrd_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/mrd/fastmri.hpp"
#include "io/mrd/hdf5_reading.hpp"
#include "io/mrd/record_types.hpp"
#include "io/mrd/stream_file.hpp"
#include "io/mrd/xml_header.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

using hdf5::check;
using hdf5::Id;

/// The groups, at any depth, that hold a header and acquisitions.
std::vector<std::string> scan_groups(hid_t file) {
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
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &scans));
  if (H5Lexists(file, "xml", H5P_DEFAULT) > 0 && H5Lexists(file, "data", H5P_DEFAULT) > 0) scans.emplace_back(".");
  return scans;
}

/// The group that the user named, or the one called "dataset", or else the only one that holds a scan.
Id open_scan_group(hid_t file, const GroupChoice& choice) {
  const std::vector<std::string> scans = scan_groups(file);
  if (scans.empty()) {
    if (H5Lexists(file, "Mrd", H5P_DEFAULT) > 0) refuse_known_format("yardl");
    throw Error("this HDF5 file is not an ISMRMRD scan: no group holds both 'xml' and 'data'");
  }
  std::string wanted = choice.name.substr(choice.name.starts_with('/') ? 1 : 0);
  if (wanted.empty()) wanted = scans.size() == 1 ? scans.front() : "dataset";
  if (std::ranges::count(scans, wanted) == 0) {
    throw Error("the file holds the scans {:.300}; choose one with {}", fmt::format("{}", fmt::join(scans, ", ")),
                choice.option);
  }
  return Id(H5Gopen2(file, wanted.c_str(), H5P_DEFAULT));
}

class MrdFile final : public ScanSource {
 public:
  MrdFile(Id file, std::uintmax_t file_bytes, const GroupChoice& group)
      : file_(std::move(file)), group_(open_scan_group(file_, group)), records_(H5Dopen2(group_, "data", H5P_DEFAULT)) {
    header = parse_xml_header(hdf5::read_xml(group_, "xml"));
    hdf5::check_record_type(Id(H5Dget_type(records_)));
    const Id space(H5Dget_space(records_));
    const Index count = check(H5Sget_simple_extent_npoints(space));
    if (H5Sget_simple_extent_ndims(space) != 1) throw Error("the file's 'data' is not a flat list of acquisitions");
    // Each record has a payload, and those are never compressed, so the file's size bounds what it can truly hold.

    if (count > limits::acquisitions || static_cast<std::uintmax_t>(count) > file_bytes / 8) {
      throw Error("the file claims {} acquisitions, more than it can hold or than the limit of {}", count,
                  limits::acquisitions);
    }
    index.resize(count);
    const Id type = hdf5::header_type(Id(H5Dget_type(records_)));
    for (Index first = 0; first < count; first += block_records) {
      read_run(first, std::min(block_records, count - first), type, index.data() + first);
    }
    std::uintmax_t claimed = 0;
    for (Index i = 0; i < count; ++i) {
      if (index[i].is_compressed()) continue;
      claimed += index[i].payload_bytes();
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
        bytes += index[*next].payload_bytes();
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
    if (payload.samples.len != 2 * head.values()) {
      throw Error(
          "acquisition {} has a payload of {} numbers, but its header gives {} samples of {} channels; convert "
          "the scan again",
          number, payload.samples.len, head.samples, head.channels);
    }
    if (head.trajectory_columns > 0 && payload.trajectory.len != head.trajectory_floats()) {
      throw Error(
          "acquisition {} has a trajectory of {} numbers, but its header gives {} samples of {} columns; convert "
          "the scan again",
          number, payload.trajectory.len, head.samples, head.trajectory_columns);
    }
    return {head,
            {static_cast<const float*>(payload.trajectory.p), head.trajectory_floats()},
            {static_cast<const Complex*>(payload.samples.p), payload.samples.len / 2}};
  }

  Id file_;
  Id group_;
  Id records_;
  hdf5::Arena arena_;
};

}  // namespace

void skip_hdf5_clean_up() { H5dont_atexit(); }

bool is_hdf5(const std::filesystem::path& path) {
  const hdf5::Quiet quiet;
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::unique_ptr<ScanSource> open_mrd_file(const std::filesystem::path& path, const GroupChoice& group) {
  const hdf5::Quiet quiet;
  Id file = hdf5::open_file(path);
  if (group.name.empty() && H5Lexists(file, "kspace", H5P_DEFAULT) > 0) return open_fastmri(std::move(file));
  return std::make_unique<MrdFile>(std::move(file), file_size(path), group);
}

}  // namespace mrirecon
