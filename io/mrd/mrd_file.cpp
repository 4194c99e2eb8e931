#include "io/mrd/mrd_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "io/isolation.hpp"
#include "io/mrd/fastmri.hpp"
#include "io/mrd/hdf5_chunks.hpp"
#include "io/mrd/hdf5_reading.hpp"
#include "io/mrd/hdf5_waveforms.hpp"
#include "io/mrd/record_types.hpp"
#include "io/mrd/stream_file.hpp"
#include "io/mrd/xml_header.hpp"
#include "primitives/core/host_memory.hpp"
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

/// What is known of a file's records before they are read.
struct RecordsLayout {
  Index count;
  hdf5::HeapLayout samples;
  std::optional<hdf5::HeapLayout> trajectories;
  /// The size of a stored record, if records are read without HDF5, and else 0.
  std::size_t stored_bytes = 0;
};

std::vector<hdf5::Record> read_run(hid_t records, hid_t type, hsize_t first, hsize_t count) {
  const Id selection(H5Dget_space(records));
  check(H5Sselect_hyperslab(selection, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
  std::vector<hdf5::Record> run(count);
  check(H5Dread(records, type, Id(H5Screate_simple(1, &count, nullptr)), selection, H5P_DEFAULT, run.data()));
  return run;
}

/// This is all that HDF5 does for an ISMRMRD file. It sends the XML, the name of the file that holds the records, their
/// RecordsLayout, and then either runs of Records, or their ByteRuns and runs of their offsets.
void index_records(hid_t file, const GroupChoice& choice, const TakeBlock& send) {
  const Id group = open_scan_group(file, choice);
  const Id records(H5Dopen2(group, "data", H5P_DEFAULT));
  send(hdf5::read_xml(group, "xml"));
  const std::string holder = hdf5::file_name(records);
  send(holder);
  const std::uintmax_t file_bytes = std::filesystem::file_size(holder);
  allow_for_file(file_bytes);
  hdf5::check_description(records, file_bytes);
  const Id stored(H5Dget_type(records));
  const Id type = hdf5::record_type(stored);
  const Id space(H5Dget_space(records));
  RecordsLayout layout{check(H5Sget_simple_extent_npoints(space)),
                       hdf5::heap_layout(records, hdf5::array_type(stored, "data").value())};
  if (const auto array = hdf5::array_type(stored, "traj")) layout.trajectories = hdf5::heap_layout(records, *array);
  if (H5Sget_simple_extent_ndims(space) != 1) throw Error("the file's 'data' is not a flat list of acquisitions");
  // Each record has a payload, and those are never compressed, so the file's size bounds what it can truly hold.
  if (layout.count > limits::acquisitions || static_cast<std::uintmax_t>(layout.count) > file_bytes / 8) {
    throw Error("the file claims {} acquisitions, more than it can hold or than the limit of {}", layout.count,
                limits::acquisitions);
  }
  const auto runs = hdf5::byte_runs(stored, type);
  const auto offsets = runs ? hdf5::record_offsets(records, layout.samples, H5Tget_size(stored)) : std::nullopt;
  if (offsets) layout.stored_bytes = H5Tget_size(stored);
  send(bytes_of(std::span(&layout, 1)));
  if (runs && offsets) send(bytes_of(*runs));
  const Index block_records = offsets ? 4096 : 256;
  for (Index first = 0; first < layout.count; first += block_records) {
    const Index count = std::min(block_records, layout.count - first);
    offsets ? send(bytes_of(std::span(*offsets).subspan(first, count)))
            : send(bytes_of(read_run(records, type, first, count)));
  }
}

template <class Value>
Value value_at(std::string_view bytes, std::size_t number) {
  Value value;
  std::memcpy(&value, bytes.data() + number * sizeof value, sizeof value);
  return value;
}

template <class Value>
std::vector<Value> values_in(std::string_view bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at<Value>(bytes, i);
  return values;
}

/// Every use of HDF5 on a file from outside goes through here.
void with_hdf5_file(const std::filesystem::path& path, const std::function<void(Id, const TakeBlock&)>& parse,
                    const TakeBlock& take) {
  const hdf5::Quiet quiet;
  const auto open_and_parse = [&](const TakeBlock& send) { parse(hdf5::open_file(path), send); };
  if (!parse_isolated(file_size(path), open_and_parse, take)) hdf5::refuse_damaged("HDF5 cannot follow its structure");
}

/// It reads the samples from where `index_records` says that they lie.
class MrdFile final : public ScanSource {
 public:
  MrdFile(std::filesystem::path opened, GroupChoice group) : opened_(std::move(opened)), group_(std::move(group)) {}

  std::vector<Waveform> breathing() override {
    const auto parse = [&](Id file, const TakeBlock& send) {
      hdf5::visit_breathing(open_scan_group(file, group_), [&](const Waveform& stretch) {
        std::vector<std::uint32_t> words{stretch.time_stamp, std::bit_cast<std::uint32_t>(stretch.sample_us)};
        words.insert(words.end(), stretch.values.begin(), stretch.values.end());
        send(bytes_of(words));
      });
    };
    std::vector<Waveform> all;
    with_hdf5_file(opened_, parse, [&](std::string_view block) {
      Waveform& stretch = all.emplace_back(Waveform{value_at<std::uint32_t>(block, 0), value_at<float>(block, 1), {}});
      for (std::size_t i = 2; i < block.size() / sizeof(std::uint32_t); ++i)
        stretch.values.push_back(value_at<std::uint32_t>(block, i));
    });
    return all;
  }

  void take(std::string_view block) {
    if (blocks_ == 0) {
      header = parse_xml_header(std::string(block));
    } else if (blocks_ == 1) {
      path_ = block;
    } else if (blocks_ == 2) {
      const auto layout = value_at<RecordsLayout>(block, 0);
      samples_.emplace(path_, layout.samples);
      if (layout.trajectories) trajectories_.emplace(path_, *layout.trajectories);
      stored_bytes_ = layout.stored_bytes;
      file_bytes_ = file_size(path_);
      index.reserve(layout.count);
      prepare_pages(index.data(), layout.count * sizeof(AcquisitionHeader));
      payloads_.reserve(layout.count);
    } else if (stored_bytes_ == 0) {
      append(values_in<hdf5::Record>(block));
    } else if (blocks_ == 3) {
      runs_ = values_in<hdf5::ByteRun>(block);
    } else {
      const auto offsets = values_in<std::uint64_t>(block);
      std::vector<hdf5::Record> records(offsets.size());
      hdf5::read_records(File::open(path_), offsets, stored_bytes_, runs_, records.data(), sizeof(hdf5::Record));
      append(records);
    }
    ++blocks_;
  }

  [[nodiscard]] bool is_indexed() const { return blocks_ > 0; }

  Acquisition fetch(Index i, ReadoutBuffer& buffer) override {
    check_lengths(i);
    const Acquisition readout = buffer.fit(index[i]);
    if (trajectories_) trajectories_->read(payloads_[i].trajectory, buffer.trajectory);
    samples_->read(payloads_[i].samples, {reinterpret_cast<float*>(buffer.samples.data()), 2 * buffer.samples.size()});
    return readout;
  }

 private:
  void append(std::span<const hdf5::Record> records) {
    for (const hdf5::Record& record : records) {
      claimed_bytes_ += record.header.is_compressed() ? 0 : record.header.payload_bytes();
      if (claimed_bytes_ > file_bytes_) {
        throw Error("the headers up to acquisition {} claim more samples than the file holds; convert it again",
                    index.size());
      }
      index.push_back(record.header);
      payloads_.push_back(record.payload);
    }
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

  std::filesystem::path opened_;
  GroupChoice group_;
  Index blocks_ = 0;
  std::filesystem::path path_;
  std::uintmax_t file_bytes_ = 0;
  std::uintmax_t claimed_bytes_ = 0;
  std::size_t stored_bytes_ = 0;
  std::vector<hdf5::ByteRun> runs_;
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
  auto scan = std::make_unique<MrdFile>(path, group);
  const auto parse = [&](Id file, const TakeBlock& send) {
    if (!group.name.empty() || H5Lexists(file, "kspace", H5P_DEFAULT) <= 0) return index_records(file, group, send);
    // A fastMRI file needs HDF5 for its samples too, so this is a rehearsal.
    const auto rehearsal = open_fastmri(std::move(file));
    if (!rehearsal->index.empty()) rehearsal->read({0}, [](const Acquisition& /*readout*/) {});
  };
  with_hdf5_file(path, parse, std::bind_front(&MrdFile::take, scan.get()));
  if (scan->is_indexed()) return scan;
  const hdf5::Quiet quiet;
  return open_fastmri(hdf5::open_file(path));
}

Hdf5Outline outline_of_hdf5(const std::filesystem::path& path) {
  const auto parse = [](Id file, const TakeBlock& send) {
    std::vector<std::string> links;
    const auto visit = [](hid_t /*root*/, const char* name, const H5L_info_t* /*link*/, void* found) {
      static_cast<std::vector<std::string>*>(found)->emplace_back(name);
      return herr_t{0};
    };
    check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &links));
    for (const std::string& name : links) send(name);
    send(std::ranges::count(links, "dataset/xml") > 0 ? hdf5::read_xml(file, "dataset/xml") : "");
  };
  Hdf5Outline outline;
  with_hdf5_file(path, parse, [&](std::string_view block) { outline.links.emplace_back(block); });
  outline.xml = std::move(outline.links.back());
  outline.links.pop_back();
  return outline;
}

}  // namespace mrirecon
