#include "io/mrd/wire.hpp"

#include <bit>
#include <cstring>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::wire {
namespace {

static_assert(sizeof(Readout) == 340 && sizeof(Image) == 198 && std::endian::native == std::endian::little);

/// The headers are packed, so their arrays are not aligned.
template <class T>
T get(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void put(void* to, const Triple<T>& from) {
  const float values[] = {static_cast<float>(from.x), static_cast<float>(from.y), static_cast<float>(from.z)};
  std::memcpy(to, values, sizeof values);
}

/// What acquisitions and images have under the same names.
template <class Header, class T>
void put_place(Header& to, const AcquisitionHeader& readout, const Triple<T>& position,
               const Triple<Triple<T>>& directions) {
  to.version = 1;
  to.measurement_uid = readout.measurement;
  to.acquisition_time_stamp = readout.time_stamp;
  std::memcpy(to.physiology_time_stamp, &readout.physiology_stamps, sizeof readout.physiology_stamps);
  put(to.patient_table_position, readout.table_position);
  put(to.position, position);
  put(to.read_dir, directions.x);
  put(to.phase_dir, directions.y);
  put(to.slice_dir, directions.z);
}

}  // namespace

AcquisitionHeader unpack(const Readout& from) {
  using Floats = Triple<float>;
  static_assert(sizeof(Counters) == sizeof from.idx);
  return {from.flags,
          from.number_of_samples,
          from.active_channels,
          from.discard_pre,
          from.discard_post,
          from.center_sample,
          from.encoding_space_ref,
          from.trajectory_dimensions,
          from.sample_time_us,
          get<Floats>(from.position),
          {get<Floats>(from.read_dir), get<Floats>(from.phase_dir), get<Floats>(from.slice_dir)},
          get<Counters>(&from.idx),
          from.measurement_uid,
          from.acquisition_time_stamp,
          get<std::array<std::uint32_t, 3>>(from.physiology_time_stamp),
          get<Floats>(from.patient_table_position),
          get<std::array<float, 8>>(from.user_float)};
}

AcquisitionHeader unpack_checked(const Readout& from, Index number) {
  const AcquisitionHeader header = unpack(from);
  if (header.is_compressed()) {
    throw Error("acquisition {} is compressed, which is not supported; send the scan without compression", number);
  }
  if (header.channels > limits::channels || header.trajectory_columns > limits::trajectory_columns) {
    throw Error("acquisition {} has {} channels and {} trajectory columns, and the limits are {} and {}", number,
                header.channels, header.trajectory_columns, limits::channels, limits::trajectory_columns);
  }
  if (number >= limits::acquisitions)
    throw Error("the stream is past the limit of {} acquisitions", limits::acquisitions);
  return header;
}

Readout pack(const AcquisitionHeader& from, std::uint32_t number) {
  Readout to{};
  put_place(to, from, from.position_mm, from.directions);
  to.flags = from.flags;
  to.scan_counter = number;
  to.number_of_samples = from.samples;
  to.available_channels = to.active_channels = from.channels;
  to.discard_pre = from.discard_pre;
  to.discard_post = from.discard_post;
  to.center_sample = from.centre_sample;
  to.encoding_space_ref = from.encoding_space;
  to.trajectory_dimensions = from.trajectory_columns;
  to.sample_time_us = from.dwell_us;
  std::memcpy(&to.idx, &from.counters, sizeof to.idx);
  std::memcpy(to.user_float, &from.user_floats, sizeof to.user_float);
  return to;
}

Image pack(const ImageLabel& label, Values values) {
  const Geometry& geometry = label.geometry;
  const Counters& counters = label.readout.counters;
  Image to{};
  put_place(to, label.readout, geometry.centre_mm, geometry.directions);
  to.data_type = values == Values::complex ? ISMRMRD::ISMRMRD_CXFLOAT : ISMRMRD::ISMRMRD_FLOAT;
  to.image_type = values == Values::complex ? ISMRMRD::ISMRMRD_IMTYPE_COMPLEX
                  : values == Values::real  ? ISMRMRD::ISMRMRD_IMTYPE_REAL
                                            : ISMRMRD::ISMRMRD_IMTYPE_MAGNITUDE;
  to.channels = 1;
  Vector fov_mm{};
  for (int axis = 0; axis < 3; ++axis) {
    to.matrix_size[axis] = geometry.matrix[axis];
    fov_mm[axis] = geometry.voxel_mm[axis] * static_cast<double>(geometry.matrix[axis]);
  }
  put(to.field_of_view, fov_mm);
  to.slice = counters.slice;
  to.contrast = counters.contrast;
  to.phase = counters.phase;
  to.repetition = counters.repetition;
  to.set = counters.set;
  return to;
}

}  // namespace mrirecon::wire
