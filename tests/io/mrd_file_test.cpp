#include "io/mrd/mrd_file.hpp"

#include <gmock/gmock.h>

#include <cstring>

#include "io/mrd/hdf5.hpp"
#include "io/mrd/hdf5_chunks.hpp"
#include "io/mrd/hdf5_reading.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/mrd/record_types.hpp"
#include "io/mrd/xml_header.hpp"
#include "support/folder.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using hdf5::check;
using hdf5::Id;
using testing::HasSubstr;

class MrdFileTest : public InFolder {
 protected:
  /// A file that libismrmrd would not write: few members, wider and in another order, and a fixed-length UTF-8 header.
  void write_by_hand(const char* group_name, std::int32_t claimed_samples, hid_t number = H5T_NATIVE_FLOAT,
                     hid_t creation = H5P_DEFAULT) {
    struct Head {
      std::int32_t line;
      std::int32_t channels;
      std::int32_t samples;
      std::uint64_t flags;
    };
    struct Record {
      hvl_t data;
      Head head;
    };
    const Id counters(H5Tcreate(H5T_COMPOUND, 4));
    H5Tinsert(counters, "kspace_encode_step_1", 0, H5T_NATIVE_INT32);
    const Id head(H5Tcreate(H5T_COMPOUND, sizeof(Head)));
    H5Tinsert(head, "idx", offsetof(Head, line), counters);
    H5Tinsert(head, "active_channels", offsetof(Head, channels), H5T_NATIVE_INT32);
    H5Tinsert(head, "number_of_samples", offsetof(Head, samples), H5T_NATIVE_INT32);
    H5Tinsert(head, "flags", offsetof(Head, flags), H5T_NATIVE_UINT64);
    const Id record(H5Tcreate(H5T_COMPOUND, sizeof(Record)));
    H5Tinsert(record, "data", 0, Id(H5Tvlen_create(H5T_NATIVE_FLOAT)));
    H5Tinsert(record, "head", offsetof(Record, head), head);
    const Id stored(H5Tcreate(H5T_COMPOUND, sizeof(Record)));
    H5Tinsert(stored, "data", 0, Id(H5Tvlen_create(number)));
    H5Tinsert(stored, "head", offsetof(Record, head), head);

    MemorySource& scan = *simulation_.scan;
    std::vector<Record> records;
    for (std::size_t i = 0; i < scan.index.size(); ++i) {
      records.push_back({{2 * scan.samples[i].size(), scan.samples[i].data()},
                         {scan.index[i].counters.line, 2, i == 3 ? claimed_samples : 24, 0}});
    }
    const Id file(H5Fcreate(at("scan.h5").c_str(), H5F_ACC_TRUNC, creation, H5P_DEFAULT));
    const Id group(H5Gcreate2(file, group_name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    const auto write = [&](const char* name, hid_t type, hid_t in_file, hsize_t count, const void* data) {
      const Id dataset(H5Dcreate2(group, name, in_file, Id(H5Screate_simple(1, &count, nullptr)), H5P_DEFAULT,
                                  H5P_DEFAULT, H5P_DEFAULT));
      check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    };
    write("data", record, stored, records.size(), records.data());
    const std::string xml = format_xml_header(scan.header, 2);
    const Id text(H5Tcopy(H5T_C_S1));
    H5Tset_size(text, xml.size());
    H5Tset_cset(text, H5T_CSET_UTF8);
    H5Tset_strpad(text, H5T_STR_NULLPAD);
    write("xml", text, text, 1, xml.data());
  }

  void expect_samples(ScanSource& scan) const {
    ReadoutBuffer room;
    ASSERT_EQ(scan.index.size(), simulation_.scan->index.size());
    for (Index i = 0; i < std::ssize(scan.index); ++i)
      EXPECT_EQ(exact(scan.fetch(i, room).samples), exact(simulation_.scan->samples[i])) << i;
  }

  /// Whether the records of scan.h5 can be read without HDF5. If so, they must be those that HDF5 gives.
  bool has_direct_records() {
    const hdf5::Quiet quiet;
    const Id file = hdf5::open_file(at("scan.h5"));
    const Id records(H5Dopen2(file, "dataset/data", H5P_DEFAULT));
    const Id stored(H5Dget_type(records));
    const Id wanted = hdf5::record_type(stored);
    const auto runs = hdf5::byte_runs(stored, wanted);
    const auto offsets = hdf5::record_offsets(
        records, hdf5::heap_layout(records, hdf5::array_type(stored, "data").value()), H5Tget_size(stored));
    if (!runs || !offsets) return false;
    std::string direct(offsets->size() * sizeof(hdf5::Record), '\0');
    std::string by_library = direct;
    hdf5::read_records(File::open(at("scan.h5")), *offsets, H5Tget_size(stored), *runs, direct.data(),
                       sizeof(hdf5::Record));
    check(H5Dread(records, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, by_library.data()));
    EXPECT_TRUE(direct == by_library);
    return true;
  }

  /// Copies the records of the simulation to scan.h5, with these properties of the file and of the dataset.
  void store_as(hid_t creation, hid_t access, hid_t chunking) {
    if (!exists(at("usual.h5"))) write_mrd_scan(at("usual.h5"), *simulation_.scan);
    const Id usual(H5Fopen(at("usual.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    const Id from(H5Dopen2(usual, "dataset/data", H5P_DEFAULT));
    const Id type(H5Tcopy(Id(H5Dget_type(from))));
    const Id space(H5Dget_space(from));
    std::vector<char> records(simulation_.scan->index.size() * H5Tget_size(type));
    check(H5Dread(from, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, records.data()));
    const Id file(H5Fcreate(at("scan.h5").c_str(), H5F_ACC_TRUNC, creation, access));
    const Id group(H5Gcreate2(file, "dataset", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Ocopy(usual, "dataset/xml", group, "xml", H5P_DEFAULT, H5P_DEFAULT));
    const Id to(H5Dcreate2(group, "data", type, space, H5P_DEFAULT, chunking, H5P_DEFAULT));
    check(H5Dwrite(to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, records.data()));
    check(H5Dvlen_reclaim(type, space, H5P_DEFAULT, records.data()));
  }

  Simulation simulation_ = simulate({.matrix = {12, 10, 1}, .coils = 2, .acceleration = 1, .snr = 0});
};

TEST_F(MrdFileTest, ReadsWhatLibismrmrdWroteInAnyOrderAndAcrossBlocks) {
  const Simulation simulation = simulate({.trajectory = TrajectoryKind::radial,
                                          .matrix = {8, 8, 1},
                                          .coils = 3,
                                          .readouts = 300,
                                          .slices = 2,
                                          .position_mm = {1, 2, 3}});
  MemorySource& original = *simulation.scan;
  write_mrd_scan(at("scan.h5"), original);
  const auto scan = open_mrd_file(at("scan.h5"));
  ASSERT_EQ(scan->index.size(), original.index.size());
  Readouts order;
  for (Index i = 0; i < std::ssize(original.index); ++i) order.push_back(i * 7 % std::ssize(original.index));
  auto next = order.begin();
  scan->read(order, [&](const Acquisition& readout) {
    const Index i = *next++;
    EXPECT_EQ(readout.header.flags, original.index[i].flags);
    EXPECT_EQ(readout.header.position_mm, original.index[i].position_mm);
    EXPECT_EQ(std::memcmp(&readout.header.counters, &original.index[i].counters, sizeof(Counters)), 0);
    EXPECT_TRUE(std::ranges::equal(readout.trajectory, original.trajectories[i]));
    EXPECT_EQ(exact(readout.samples), exact(original.samples[i]));
  });
  EXPECT_EQ(next, order.end());
}

TEST_F(MrdFileTest, RecordsInChunksOfTheirOwnAreReadDirectlyAndOthersByHdf5) {
  simulation_ = simulate({.matrix = {4, 50, 1}, .coils = 1, .acceleration = 1, .repetitions = 90, .snr = 0});
  for (AcquisitionHeader& readout : simulation_.scan->index) {
    readout.physiology_stamps = {1, 2, 3};
    readout.table_position = {4, 5, 6};
    readout.user_floats.back() = 7;
    readout.counters.user.back() = 8;
  }
  write_mrd_scan(at("usual.h5"), *simulation_.scan);
  copy_file(at("usual.h5"), at("scan.h5"));
  EXPECT_TRUE(has_direct_records());
  expect_samples(*open_mrd_file(at("scan.h5")));

  for (const std::string way : {"user block", "short addresses", "latest format", "long chunks", "shuffled"}) {
    SCOPED_TRACE(way);
    const Id creation(H5Pcreate(H5P_FILE_CREATE));
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    const Id chunking(H5Pcreate(H5P_DATASET_CREATE));
    const hsize_t records = way == "long chunks" ? 7 : 1;
    check(H5Pset_chunk(chunking, 1, &records));
    if (way == "user block") check(H5Pset_userblock(creation, 1024));
    if (way == "short addresses") check(H5Pset_sizes(creation, 4, 4));
    if (way == "latest format") check(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    if (way == "shuffled") check(H5Pset_shuffle(chunking));
    store_as(creation, access, chunking);
    EXPECT_EQ(has_direct_records(), way == "user block");
    expect_samples(*open_mrd_file(at("scan.h5")));
  }
}

TEST_F(MrdFileTest, ADamagedIndexOfChunksIsNotFollowed) {
  write_mrd_scan(at("scan.h5"), *simulation_.scan);
  const std::string whole = contents("scan.h5");
  const std::size_t node = whole.find("TREE\1");
  // A node's signature, level and number of entries, and the size, place and address of its first chunk.
  for (const std::size_t byte : {0, 5, 6, 7, 24, 32, 53, 55}) {
    for (const char change : {'\x01', '\x40'}) {
      std::string damaged = whole;
      damaged[node + byte] ^= change;
      std::ofstream(at("scan.h5"), std::ios::binary) << damaged;
      EXPECT_FALSE(has_direct_records()) << byte;
    }
  }
}

TEST_F(MrdFileTest, FindsMembersByNameUnderAnyGroup) {
  write_by_hand("measurement", 24);
  EXPECT_LT(magnitude_error(run(*open_mrd_file(at("scan.h5"))).images, simulation_.truth.values), 1e-4);
}

TEST_F(MrdFileTest, ReadsAnyNumbersUserBlockAndSizeOfAddress) {
  for (const hid_t number : {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE}) {
    for (const int layout : {0, 1, 2, 3, 7}) {
      SCOPED_TRACE(layout);
      const Id creation(H5Pcreate(H5P_FILE_CREATE));
      check(H5Pset_userblock(creation, (layout & 1) != 0 ? 1024 : 0));
      check(H5Pset_sizes(creation, (layout & 2) != 0 ? 4 : 8, (layout & 4) != 0 ? 4 : 8));
      write_by_hand("dataset", 24, number, creation);
      expect_samples(*open_mrd_file(at("scan.h5")));
    }
  }
}

TEST_F(MrdFileTest, FollowsALinkToRecordsInAnotherFile) {
  write_by_hand("dataset", 24);
  {
    const Id file(H5Fcreate(at("link.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    for (const char* name : {"xml", "data"}) {
      check(
          H5Lcreate_external("scan.h5", fmt::format("dataset/{}", name).c_str(), file, name, H5P_DEFAULT, H5P_DEFAULT));
    }
  }
  expect_samples(*open_mrd_file(at("link.h5")));
}

TEST_F(MrdFileTest, RefusesAVirtualDatasetByName) {
  write_by_hand("dataset", 24);
  {
    const Id file(H5Fopen(at("scan.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    check(H5Lmove(file, "dataset/data", file, "records", H5P_DEFAULT, H5P_DEFAULT));
    const Id records(H5Dopen2(file, "records", H5P_DEFAULT));
    const Id space(H5Dget_space(records));
    const Id creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_virtual(creation, space, ".", "records", space));
    const Id view(
        H5Dcreate2(file, "dataset/data", Id(H5Dget_type(records)), space, H5P_DEFAULT, creation, H5P_DEFAULT));
  }
  EXPECT_THAT(refusal([&] { open_mrd_file(at("scan.h5")); }), HasSubstr("virtual"));
}

TEST_F(MrdFileTest, RefusesADamagedHeap) {
  write_by_hand("dataset", 24);
  const std::string whole = contents("scan.h5");
  const std::size_t heap = whole.find("GCOL");
  // The signature, version and size of a collection, and the number and size of its first object.
  for (const std::size_t byte : {0, 4, 13, 15, 16, 17, 24, 25, 31}) {
    std::string damaged = whole;
    damaged[heap + byte] ^= 0x40;
    std::ofstream(at("scan.h5"), std::ios::binary) << damaged;
    EXPECT_THAT(refusal([&] { run(*open_mrd_file(at("scan.h5"))); }), HasSubstr("damaged")) << byte;
  }
}

TEST_F(MrdFileTest, NamesTheAcquisitionWhosePayloadDisagrees) {
  for (const int claimed : {20, 30, 60000}) {
    write_by_hand("dataset", claimed);
    EXPECT_THAT(refusal([&] { run(*open_mrd_file(at("scan.h5"))); }), HasSubstr("acquisition 3"));
  }
}

TEST_F(MrdFileTest, RefusesAFileCutAnywhere) {
  write_mrd_scan(at("scan.h5"), *simulation_.scan);
  for (std::uintmax_t size = file_size(at("scan.h5")) - 1; size > 8; size = size * 2 / 3) {
    resize_file(at("scan.h5"), size);
    EXPECT_THAT(refusal([&] { open_mrd_file(at("scan.h5")); }), HasSubstr("incomplete")) << size;
  }
}

TEST_F(MrdFileTest, AFileThatIsOpenTwiceOutlivesItsFirstReader) {
  const Simulation simulation = simulate({.matrix = {24, 20, 1}, .coils = 2});
  write_mrd_scan(at("scan.h5"), *simulation.scan);
  open_mrd_file(at("scan.h5"));
  H5close();
  auto first = open_mrd_file(at("scan.h5"));
  const auto second = open_mrd_file(at("scan.h5"));
  first.reset();
  second->read({3}, [&](const Acquisition& readout) {
    EXPECT_EQ(relative_error(readout.samples, exact(simulation.scan->samples[3])), 0);
  });
}

}  // namespace
}  // namespace mrirecon::test
