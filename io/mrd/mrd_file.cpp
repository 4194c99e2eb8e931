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

/// HDF5 gives the headers and where the arrays lie, and is then done with.
class MrdFile final : public ScanSource {
 public:
  MrdFile(hid_t file, const GroupChoice& choice) {
    const Id group = open_scan_group(file, choice);
    const Id records(H5Dopen2(group, "data", H5P_DEFAULT));
    header = parse_xml_header(hdf5::read_xml(group, "xml"));
    const Id stored(H5Dget_type(records));
    const Id type = hdf5::record_type(stored);
    samples_.emplace(records, hdf5::array_type(stored, "data").value());
    if (const auto array = hdf5::array_type(stored, "traj")) trajectories_.emplace(records, *array);
    const std::uintmax_t file_bytes = std::filesystem::file_size(hdf5::file_name(records));
    const Id space(H5Dget_space(records));
    const Index count = check(H5Sget_simple_extent_npoints(space));
    if (H5Sget_simple_extent_ndims(space) != 1) throw Error("the file's 'data' is not a flat list of acquisitions");
    // Each record has a payload, and those are never compressed, so the file's size bounds what it can truly hold.
    if (count > limits::acquisitions || static_cast<std::uintmax_t>(count) > file_bytes / 8) {
      throw Error("the file claims {} acquisitions, more than it can hold or than the limit of {}", count,
                  limits::acquisitions);
    }
    index.reserve(count);
    payloads_.reserve(count);
    std::uintmax_t claimed = 0;
    for (Index first = 0; first < count; first += block_records) {
      for (const hdf5::Record& record : read_run(records, type, first, std::min(block_records, count - first))) {
        claimed += record.header.is_compressed() ? 0 : record.header.payload_bytes();
        if (claimed > file_bytes) {
          throw Error("the headers up to acquisition {} claim more samples than the file holds; convert it again",
                      index.size());
        }
        index.push_back(record.header);
        payloads_.push_back(record.payload);
      }
    }
  }

  Acquisition fetch(Index i, ReadoutRoom& room) override {
    check_lengths(i);
    const Acquisition readout = room.fit(index[i]);
    if (trajectories_) trajectories_->read(payloads_[i].trajectory, room.trajectory);
    samples_->read(payloads_[i].samples, {reinterpret_cast<float*>(room.samples.data()), 2 * room.samples.size()});
    return readout;
  }

 private:
  static constexpr Index block_records = 256;

  static std::vector<hdf5::Record> read_run(hid_t records, hid_t type, hsize_t first, hsize_t count) {
    const Id selection(H5Dget_space(records));
    check(H5Sselect_hyperslab(selection, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
    std::vector<hdf5::Record> run(count);
    check(H5Dread(records, type, Id(H5Screate_simple(1, &count, nullptr)), selection, H5P_DEFAULT, run.data()));
    return run;
  }

  void check_lengths(Index i) const {
    const AcquisitionHeader& head = index[i];
    if (const std::size_t length = hdf5::HeapReader::length(payloads_[i].samples); length != 2 * head.values()) {
      throw Error(
          "acquisition {} has a payload of {} numbers, but its header gives {} samples of {} channels; convert "
          "the scan again",
          i, length, head.samples, head.channels);
    }
    const std::size_t length = hdf5::HeapReader::length(payloads_[i].trajectory);
    if (head.trajectory_columns > 0 && length != head.trajectory_floats()) {
      throw Error(
          "acquisition {} has a trajectory of {} numbers, but its header gives {} samples of {} columns; convert "
          "the scan again",
          i, length, head.samples, head.trajectory_columns);
    }
  }

  std::vector<hdf5::Payload> payloads_;
  std::optional<hdf5::HeapReader> trajectories_;
  std::optional<hdf5::HeapReader> samples_;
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
  return std::make_unique<MrdFile>(file, group);
}

}  // namespace mrirecon
