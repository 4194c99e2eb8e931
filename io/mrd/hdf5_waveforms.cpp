#include "io/mrd/hdf5_waveforms.hpp"

#include <algorithm>
#include <cstddef>

#include "recon/scan/limits.hpp"

namespace mrirecon::hdf5 {
namespace {

struct WaveformRecord {
  struct Head {
    std::uint32_t time_stamp;
    std::uint16_t samples;
    std::uint16_t id;
    float sample_us;
  } head;
  hvl_t data;
};

Id waveform_type() {
  using Head = WaveformRecord::Head;
  const Id head(H5Tcreate(H5T_COMPOUND, sizeof(Head)));
  check(H5Tinsert(head, "time_stamp", offsetof(Head, time_stamp), H5T_NATIVE_UINT32));
  check(H5Tinsert(head, "number_of_samples", offsetof(Head, samples), H5T_NATIVE_UINT16));
  check(H5Tinsert(head, "waveform_id", offsetof(Head, id), H5T_NATIVE_UINT16));
  check(H5Tinsert(head, "sample_time_us", offsetof(Head, sample_us), H5T_NATIVE_FLOAT));
  Id record(H5Tcreate(H5T_COMPOUND, sizeof(WaveformRecord)));
  check(H5Tinsert(record, "head", offsetof(WaveformRecord, head), head));
  check(H5Tinsert(record, "data", offsetof(WaveformRecord, data), Id(H5Tvlen_create(H5T_NATIVE_UINT32))));
  return record;
}

}  // namespace

void visit_breathing(hid_t group, const std::function<void(const Waveform&)>& visit) {
  if (H5Lexists(group, "waveforms", H5P_DEFAULT) <= 0) return;
  const Id records(H5Dopen2(group, "waveforms", H5P_DEFAULT));
  const Id space(H5Dget_space(records));
  const Index count = check(H5Sget_simple_extent_npoints(space));
  if (H5Sget_simple_extent_ndims(space) != 1 || count > limits::acquisitions)
    throw Error("the file's 'waveforms' is not a flat list of at most {}", limits::acquisitions);
  const Id type = waveform_type();
  const hsize_t one = 1;
  const Id single(H5Screate_simple(1, &one, nullptr));
  for (hsize_t number = 0; number < static_cast<hsize_t>(count); ++number) {
    WaveformRecord record{};
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &number, nullptr, &one, nullptr));
    check(H5Dread(records, type, single, space, H5P_DEFAULT, &record));
    const auto* values = static_cast<const std::uint32_t*>(record.data.p);
    const Waveform stretch{record.head.time_stamp,
                           record.head.sample_us,
                           {values, values + std::min<std::size_t>(record.data.len, record.head.samples)}};
    check(H5Dvlen_reclaim(type, single, H5P_DEFAULT, &record));
    if (record.head.id == Waveform::breathing_id && !stretch.values.empty()) visit(stretch);
  }
}

}  // namespace mrirecon::hdf5
