#include "io/mrd/record_types.hpp"

#include <cstddef>

namespace mrirecon::hdf5 {
namespace {

struct Member {
  const char* name;
  std::size_t offset;
  hid_t type;
};

Id compound(std::size_t size, std::initializer_list<Member> members) {
  Id type(H5Tcreate(H5T_COMPOUND, size));
  for (const Member& member : members) check(H5Tinsert(type, member.name, member.offset, member.type));
  return type;
}

Id member_of(hid_t type, const char* name) {
  const int index = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_member_index(type, name) : -1;
  if (index < 0) throw Error("the file's 'data' is not a list of ISMRMRD acquisitions: it has no member '{}'", name);
  return Id(H5Tget_member_type(type, index));
}

Id header_type(hid_t stored) {
  using H = AcquisitionHeader;
  const hid_t u16 = H5T_NATIVE_UINT16;
  const hsize_t three = 3;
  const Id vector(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &three));
  const hsize_t eight = 8;
  // Early files have eight physiology stamps, and HDF5 converts only between arrays of one length.
  const Id stored_head = member_of(stored, "head");
  const auto has_array = [&](const char* name, std::size_t bytes) {
    return H5Tget_member_index(stored_head, name) >= 0 && H5Tget_size(member_of(stored_head, name)) == bytes;
  };
  const bool has_stamps = has_array("physiology_time_stamp", 12);
  const bool has_floats = has_array("user_float", 32);
  const Id floats(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &eight));
  const Id stamps(H5Tarray_create2(H5T_NATIVE_UINT32, 1, &three));
  const Id user(H5Tarray_create2(u16, 1, &eight));
  const Id counters = compound(sizeof(Counters), {{"kspace_encode_step_1", offsetof(Counters, line), u16},
                                                  {"kspace_encode_step_2", offsetof(Counters, partition), u16},
                                                  {"average", offsetof(Counters, average), u16},
                                                  {"slice", offsetof(Counters, slice), u16},
                                                  {"contrast", offsetof(Counters, contrast), u16},
                                                  {"phase", offsetof(Counters, phase), u16},
                                                  {"repetition", offsetof(Counters, repetition), u16},
                                                  {"set", offsetof(Counters, set), u16},
                                                  {"segment", offsetof(Counters, segment), u16},
                                                  {"user", offsetof(Counters, user), user}});
  return compound(sizeof(H), {{"flags", offsetof(H, flags), H5T_NATIVE_UINT64},
                              {"number_of_samples", offsetof(H, samples), u16},
                              {"active_channels", offsetof(H, channels), u16},
                              {"discard_pre", offsetof(H, discard_pre), u16},
                              {"discard_post", offsetof(H, discard_post), u16},
                              {"center_sample", offsetof(H, centre_sample), u16},
                              {"encoding_space_ref", offsetof(H, encoding_space), u16},
                              {"trajectory_dimensions", offsetof(H, trajectory_columns), u16},
                              {"sample_time_us", offsetof(H, dwell_us), H5T_NATIVE_FLOAT},
                              {"position", offsetof(H, position_mm), vector},
                              {"read_dir", offsetof(H, directions.x), vector},
                              {"phase_dir", offsetof(H, directions.y), vector},
                              {"slice_dir", offsetof(H, directions.z), vector},
                              {"idx", offsetof(H, counters), counters},
                              {"measurement_uid", offsetof(H, measurement), H5T_NATIVE_UINT32},
                              {"acquisition_time_stamp", offsetof(H, time_stamp), H5T_NATIVE_UINT32},
                              {has_stamps ? "physiology_time_stamp" : "absent", offsetof(H, physiology_stamps), stamps},
                              {"patient_table_position", offsetof(H, table_position), vector},
                              {has_floats ? "user_float" : "absent too", offsetof(H, user_floats), floats}});
}

}  // namespace

Id record_type(hid_t stored) {
  member_of(stored, "data");
  const Id head = member_of(stored, "head");
  for (const char* name : {"flags", "number_of_samples", "active_channels"}) member_of(head, name);
  member_of(member_of(head, "idx"), "kspace_encode_step_1");
  const Id place = HeapReader::place_type();
  return compound(sizeof(Record), {{"head", offsetof(Record, header), header_type(stored)},
                                   {"traj", offsetof(Record, payload.trajectory), place},
                                   {"data", offsetof(Record, payload.samples), place}});
}

std::optional<Id> array_type(hid_t stored, const char* name) {
  if (H5Tget_member_index(stored, name) < 0) return std::nullopt;
  Id type = member_of(stored, name);
  const H5T_class_t holds = H5Tget_class(type) == H5T_VLEN ? H5Tget_class(Id(H5Tget_super(type))) : H5T_NO_CLASS;
  if (holds != H5T_FLOAT && holds != H5T_INTEGER)
    throw Error("the file's 'data' is not a list of ISMRMRD acquisitions: its '{}' is no array of numbers", name);
  return type;
}

}  // namespace mrirecon::hdf5
