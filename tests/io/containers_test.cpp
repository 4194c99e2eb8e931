// The MRD stream and fastMRI's HDF5.

#include <gmock/gmock.h>

#include "io/inputs.hpp"
#include "io/mrd/hdf5.hpp"
#include "io/mrd/message_writer.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/mrd/xml_header.hpp"
#include "support/folder.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using hdf5::Id;
using testing::HasSubstr;

template <class... Fields>
std::string packed(const Fields&... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  return bytes;
}

class ContainerTest : public InFolder {
 protected:
  std::unique_ptr<ScanSource> open(const std::string& bytes) {
    write_file(at("scan.h5"), bytes);
    return open_inputs({at("scan.h5")}).scan;
  }
  std::string message_for(const std::string& bytes) {
    return refusal([&] { run(*open(bytes)); });
  }

  std::string stream() {
    write_mrd_scan(at("whole.mrd"), *simulation_.scan);
    return contents("whole.mrd");
  }

  /// With fastMRI's names, and every other line outside the centre left zero.
  void write_fastmri(const Simulation& simulation, std::vector<hsize_t> extents) {
    const Id file(H5Fcreate(at("fast.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const std::string xml = format_xml_header(simulation.scan->header, 1);
    const Id text(H5Tcopy(H5T_C_S1));
    H5Tset_size(text, xml.size());
    H5Dwrite(Id(H5Dcreate2(file, "ismrmrd_header", text, Id(H5Screate(H5S_SCALAR)), 0, 0, 0)), text, 0, 0, 0,
             xml.data());
    const Id pair(H5Tcreate(H5T_COMPOUND, 8));
    H5Tinsert(pair, "r", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(pair, "i", 4, H5T_NATIVE_FLOAT);
    const Id kspace(H5Dcreate2(file, "kspace", pair,
                               Id(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr)), 0, 0,
                               0));
    if (extents[0] > 100) return;
    std::vector<Complex> values(extents[0] * simulation.scan->samples[0].size() * extents.back());
    edit(*simulation.scan, [&](auto& header, auto& /*trajectory*/, auto& samples) {
      for (std::size_t n = 0; n < samples.size(); ++n)
        values[(header.counters.slice * samples.size() + n) * extents.back() + header.counters.line] = samples[n];
    });
    H5Dwrite(kspace, pair, 0, 0, 0, values.data());
  }

  Simulation simulation_ =
      simulate({.trajectory = TrajectoryKind::radial, .matrix = {12, 12, 1}, .coils = 2, .readouts = 9, .snr = 0});
};

TEST_F(ContainerTest, AStreamIsToldByItsContentAndMayHoldEveryKindOfMessage) {
  using U16 = std::uint16_t;
  const std::string whole = stream();
  const std::string xml = format_xml_header(simulation_.scan->header, 2);
  std::string waveform = packed(U16{1026}) + std::string(40 + 4 * 3 * 2, '\7');
  waveform.replace(2 + 28, 4, packed(U16{3}, U16{2}));
  const std::string bytes = packed(U16{1}) + std::string("default.xml").append(1013, '\0') +
                            text_message(MessageId::header, xml + '\0') + text_message(MessageId::text, "{}") +
                            waveform + packed(U16{1030}, U16{5}, U16{1}, U16{2}, std::uint64_t{2}, std::uint64_t{3}) +
                            std::string(24, 'x') +
                            image_message({.data_type = 1, .matrix_size = {2, 1, 1}, .channels = 1}, "<a/>", "abcd") +
                            whole.substr(6 + xml.size());
  EXPECT_EQ(exact(run(*open(bytes)).images), exact(run(*simulation_.scan).images));
}

TEST_F(ContainerTest, AStreamCutAnywhereInItsFirstRepetitionIsRefused) {
  const std::string whole = stream();
  for (std::size_t size = whole.size() - 3; size > 37; size -= 37)
    ASSERT_THAT(message_for(whole.substr(0, size)), HasSubstr("truncated")) << size;
}

TEST_F(ContainerTest, StreamsThatCannotServeAreRefusedByName) {
  const std::string whole = stream();
  const std::string header = text_message(MessageId::header, format_xml_header(simulation_.scan->header, 2));
  const auto readout = [&](const AcquisitionHeader& head) { return header + acquisition_message({head, {}, {}}, 0); };
  EXPECT_THAT(message_for(readout({.flags = bit(Flag::compression_2)})), HasSubstr("compressed"));
  EXPECT_THAT(message_for(readout({.samples = 65535, .channels = 65535})), HasSubstr("limits"));
  EXPECT_THAT(message_for(packed(MessageId::header, ~0U)), HasSubstr("limit"));
  EXPECT_THAT(message_for(header + packed(std::uint16_t{77})), HasSubstr("unknown type 77"));
  EXPECT_THAT(message_for(whole.substr(header.size()).insert(0, text_message(MessageId::text, ""))),
              HasSubstr("no XML header"));
  EXPECT_THAT(message_for(whole + whole), HasSubstr("one measurement"));
  EXPECT_THAT(message_for("yardl\1"), HasSubstr("MRD v2"));
  EXPECT_THAT(message_for(R"({"yardl":{"version":1}})"), HasSubstr("MRD v2"));
}

TEST_F(ContainerTest, FastMriGivesTheImageOfTheSameScanInIsmrmrd) {
  for (const hsize_t coils : {1, 5}) {
    const Simulation simulation =
        simulate({.matrix = {22, 40, 1}, .coils = static_cast<Index>(coils), .slices = 3, .snr = 0});
    write_fastmri(simulation, coils == 1 ? std::vector<hsize_t>{3, 44, 40} : std::vector<hsize_t>{3, coils, 44, 40});
    EXPECT_LT(relative_error(run(*open_inputs({at("fast.h5")}).scan).images, exact(run(*simulation.scan).images)),
              1e-5);
  }
  write_fastmri(simulation_, {5000, 200, 8000, 8000});
  EXPECT_THAT(refusal([&] { open_inputs({at("fast.h5")}); }), HasSubstr("too large"));
}

TEST_F(ContainerTest, OneOfSeveralGroupsMustBeNamed) {
  write_mrd_scan(at("two.h5"), *simulation_.scan);
  {
    const Id file(H5Fopen(at("two.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    H5Ocopy(file, "dataset", file, "dataset_2", H5P_DEFAULT, H5P_DEFAULT);
    H5Lmove(file, "dataset", file, "dataset_1", H5P_DEFAULT, H5P_DEFAULT);
  }
  EXPECT_THAT(refusal([&] { open_inputs({at("two.h5")}); }),
              HasSubstr("dataset_1, dataset_2; choose one with --group"));
  EXPECT_EQ(open_inputs({at("two.h5"), "/dataset_2"}).scan->index.size(), 9);
}

}  // namespace
}  // namespace mrirecon::test
