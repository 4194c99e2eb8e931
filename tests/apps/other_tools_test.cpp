// Programs written by others must agree with us: dcm2niix, dciodvfy and ISMRMRD's own tools.

#include <ismrmrd/dataset.h>

#include "io/mrd/mrd_writer.hpp"
#include "io/mrd/xml_header.hpp"
#include "support/command.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class OtherToolsTest : public CommandTest {
 protected:
  void write_scan(const Protocol& protocol, const std::string& sections) {
    const Simulation simulation = simulate(protocol);
    simulation.scan->header.echo_times_ms = {4.5};
    std::string& xml = simulation.scan->header.xml = format_xml_header(simulation.scan->header, protocol.coils);
    xml.insert(xml.find("<acquisitionSystemInformation>"), sections);
    xml.insert(xml.find("<TE>"), "<TR>800</TR><flipAngle_deg>15</flipAngle_deg>");
    remove(at("scan.h5"));
    write_mrd_scan(at("scan.h5"), *simulation.scan);
  }

  void expect_valid_dicom() {
    shell("for file in dicom/*; do dciodvfy $file; done");
    EXPECT_THAT(said_, HasSubstr("MRImage"));
    EXPECT_THAT(said_, Not(HasSubstr("Error")));
  }

  /// Whatever the order of their axes.
  static void expect_same_voxels(const NiftiFile& ours, const NiftiFile& theirs) {
    const auto shape_of = [](const NiftiFile& file) {
      return Shape{file.extents()[0], file.extents()[1], file.extents()[2]};
    };
    const std::vector<float> expected = ours.values();
    const std::vector<float> found = theirs.values();
    ASSERT_EQ(found.size(), expected.size());
    const Index size = voxels(shape_of(ours));
    const float step = std::ranges::max(expected) / 30000;
    for (Index i = 0; i < size; ++i) {
      Index j = 0;
      const Vector place = ours.position(position_in(shape_of(ours), i));
      while (j < size && distance(theirs.position(position_in(shape_of(theirs), j)), place) > 0.01) ++j;
      ASSERT_LT(j, size);
      for (Index first = 0; first < std::ssize(found); first += size)
        ASSERT_NEAR(found[first + j], expected[first + i], step);
    }
  }
};

TEST_F(OtherToolsTest, Dcm2niixGivesTheVoxelsAndPositionsOfOurNifti) {
  const Triple<Triple<float>> oblique{{0.6F, 0.8F, 0}, {0.64F, -0.48F, 0.6F}, {-0.48F, 0.36F, 0.8F}};
  const Triple<Triple<float>> sagittal{{0, 0, 1}, {0, -1, 0}, {1, 0, 0}};
  const Triple<Triple<float>> coronal{{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}};
  for (const auto& directions : {oblique, sagittal, coronal}) {
    for (const bool slab : {false, true}) {
      write_scan({.matrix = {12, 9, slab ? 6 : 1},
                  .coils = 2,
                  .acceleration = 1,
                  .slices = slab ? 1 : 4,
                  .repetitions = slab ? 1 : 2,
                  .position_mm = {11, -22, 33},
                  .directions = directions},
                 "");
      ASSERT_EQ(mrirecon("scan.h5 -o ours.nii"), 0) << said_;
      ASSERT_EQ(mrirecon("scan.h5 -o dicom/", "rm -rf dicom theirs*;"), 0) << said_;
      ASSERT_EQ(shell("dcm2niix -g i -f theirs -o . dicom"), 0) << said_;
      expect_same_voxels(NiftiFile(at("ours.nii")), NiftiFile(at("theirs.nii")));
      expect_valid_dicom();
    }
  }
}

TEST_F(OtherToolsTest, DicomCarriesTheHeadersFieldsAndFreshUids) {
  write_scan({.matrix = {12, 9, 1}, .coils = 2, .acceleration = 1},
             "<subjectInformation><patientName>M\u00FCller^A</patientName><patientID>42</"
             "patientID><patientBirthdate>1980-02-03</patientBirthdate>"
             "<patientGender>F</patientGender></subjectInformation><studyInformation><studyTime>12:34:56.7</studyTime>"
             "<studyInstanceUID>1.2.3.0.4</studyInstanceUID></studyInformation>");
  ASSERT_EQ(mrirecon("-q scan.h5 -o dicom/"), 0);
  EXPECT_EQ(said_, "");
  ASSERT_EQ(mrirecon("scan.h5 --complex --g-factor -o dicom/"), 0) << said_;
  expect_valid_dicom();
  shell("dcdump $(ls dicom/* | head -1)");
  for (const char* value : {"<42>", "<19800203>", "<123456>", "<1.2.3.0.4", "<4.5 >", "<800 >", "<15>", "LINEAR_EXACT"})
    EXPECT_THAT(said_, HasSubstr(value));
  EXPECT_EQ(shell("grep -q 'M\u00FCller^A' dicom/*"), 0);
  shell("for file in dicom/*; do dckey -k SOPInstanceUID -k SeriesInstanceUID $file 2>&1; done | sort -u | wc -l");
  EXPECT_EQ(said_, "8\n");
}

TEST_F(OtherToolsTest, TextThatDicomForbidsDoesNotBreakIt) {
  std::string long_name = "x";
  for (int i = 0; i < 50; ++i) long_name += "\u00E9";
  write_scan({.matrix = {12, 9, 1}, .coils = 1, .acceleration = 1},
             "<subjectInformation><patientName>a\\b^^^^^^c=d&#10;\xFF</patientName><patientID>" + long_name +
                 "</patientID>"
                 "<patientBirthdate>xxxxxxxx</patientBirthdate><patientGender>unknown</"
                 "patientGender><patientWeight_kg>nan</patientWeight_kg>"
                 "</subjectInformation><studyInformation><studyInstanceUID>1.02..x</"
                 "studyInstanceUID><studyID>12345678901234567890</studyID></studyInformation>");
  ASSERT_EQ(mrirecon("scan.h5 -o dicom/"), 0) << said_;
  expect_valid_dicom();
}

TEST_F(OtherToolsTest, WeMatchIsmrmrdsOwnReconstruction) {
  for (const std::string options : {"-m 64 -c 4", "-m 48 -c 1 -k", "-m 32 -c 3 -n 0"}) {
    ASSERT_EQ(shell("rm -f scan.h5; ismrmrd_generate_cartesian_shepp_logan -o scan.h5 " + options), 0) << said_;
    ASSERT_EQ(mrirecon("scan.h5 -o ours.nii"), 0) << said_;
    ASSERT_EQ(shell("ismrmrd_recon_cartesian_2d scan.h5"), 0) << said_;
    ISMRMRD::Image<float> image;
    ISMRMRD::Dataset(at("scan.h5").c_str(), "dataset", false).readImage("cpp", 0, image);
    const std::vector<Complex> ours = magnitudes("ours.nii");
    ASSERT_EQ(ours.size(), image.getNumberOfDataElements());
    // Their transform is not normalised.
    const auto scale = static_cast<float>(2 * ours.size());
    std::vector<Complex> theirs;
    for (const float value : image) theirs.push_back({value / scale, 0});
    EXPECT_LT(magnitude_error(ours, theirs), 1e-5) << options;
  }
}

}  // namespace
}  // namespace mrirecon::test
