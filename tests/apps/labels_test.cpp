// What NIfTI, its sidecar and DICOM say of a scan is what the scan says.

#include "io/files.hpp"
#include "support/described_scan.hpp"
#include "support/epi_scan.hpp"

namespace mrirecon::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Texts = std::vector<std::string>;

class LabelsTest : public DescribedScanTest {
 protected:
  /// Siemens' ticks of 2.5 ms at half past ten.
  static constexpr std::uint32_t morning = 37800 * 400;

  /// Three interleaved slices every 2 s.
  static Simulation time_series() {
    Simulation simulation = small_scan({.slices = 3, .repetitions = 3, .noise_scan = false});
    for (AcquisitionHeader& readout : simulation.scan->index) {
      const Counters& counters = readout.counters;
      readout.time_stamp = morning + 800 * counters.repetition + 200 * (2 * counters.slice % 3) + counters.line;
      readout.measurement = 987654;
    }
    return simulation;
  }

  /// Renames the repetitions as another counter.
  static Simulation along(std::uint16_t Counters::*counter) {
    Simulation simulation = small_scan({.repetitions = 3, .noise_scan = false});
    for (AcquisitionHeader& readout : simulation.scan->index)
      readout.counters.*counter = std::exchange(readout.counters.repetition, 0);
    return simulation;
  }

  void to_dicom(const std::string& words = "") {
    remove_all(at("dicom"));
    succeed("scan.h5 -o dicom/ " + words);
  }

  /// The value of an attribute in each file that has it, by dicom3tools.
  Texts attribute(const std::string& name) {
    shell(fmt::format("for file in dicom/*; do dckey -k {} $file 2>&1; done | grep -v Error | sed 's/ *$//'", name));
    Texts values;
    std::istringstream lines(said_);
    for (std::string line; std::getline(lines, line);) values.push_back(line);
    return values;
  }

  template <class T>
  T nifti_field(std::size_t offset) {
    T value{};
    std::memcpy(&value, &contents("out.nii").at(offset), sizeof value);
    return value;
  }
};

/// These read DICOM through dicom3tools.
using DicomLabelsTest = LabelsTest;

TEST_F(LabelsTest, ATimeSeriesHasItsStepAndSliceTiming) {
  save("scan.h5", *time_series().scan, {"SIEMENS", "<TR>2000</TR><TE>4.1</TE><flipAngle_deg>70</flipAngle_deg>"});
  succeed("scan.h5 -o out.nii");
  EXPECT_EQ(nifti_field<float>(92), 2);
  EXPECT_EQ(nifti_field<char>(123), 2 | 8);
  EXPECT_EQ(nifti_field<char>(39), 1 | 2 << 2 | 3 << 4);
  const auto sidecar = json_in("out.json");
  EXPECT_EQ(sidecar["format"], 1);
  EXPECT_EQ(sidecar["frames"].size(), 3);
  EXPECT_EQ(sidecar["RepetitionTime"], 2);
  EXPECT_EQ(sidecar["EchoTime"], 0.0041);
  EXPECT_EQ(sidecar["FlipAngle"], 70);
  EXPECT_EQ(sidecar["SliceTiming"], (std::vector{0.0, 1.0, 0.5}));
}

TEST_F(LabelsTest, TheStepIsThatOfTheVolumesWhereTheTrIsALines) {
  save("scan.h5", *time_series().scan, {"SIEMENS", "<TR>2.5</TR>"});
  succeed("scan.h5 -o out.nii");
  EXPECT_EQ(nifti_field<float>(92), 2);
  EXPECT_EQ(json_in("out.json")["RepetitionTimeExcitation"], 0.0025);
}

TEST_F(LabelsTest, EchoesAreNoTimeAxis) {
  save("scan.h5", *along(&Counters::contrast).scan, {.sequence = "<TR>50</TR><TE>5</TE><TE>10</TE><TE>15</TE>"});
  succeed("scan.h5 -o out.nii");
  EXPECT_EQ(nifti_field<char>(123), 2);
  EXPECT_EQ(json_in("out.json")["EchoTime"], (std::vector{0.005, 0.01, 0.015}));
}

TEST_F(LabelsTest, EpiSaysHowOffResonanceDisplacesIt) {
  save("scan.h5", *simulate_epi({.acceleration = 2}).scan, {.sequence = "<echo_spacing>0.8</echo_spacing>"});
  succeed("scan.h5 -o out.nii --pipeline direct");
  const auto sidecar = json_in("out.json");
  EXPECT_EQ(sidecar["PhaseEncodingDirection"], "j");
  EXPECT_EQ(sidecar["EffectiveEchoSpacing"], 0.0004);
  EXPECT_EQ(sidecar["TotalReadoutTime"], 0.014);
}

TEST_F(LabelsTest, ASidecarKeepsWhatOthersWroteAndDropsWhatIsStale) {
  save("timed.h5", *small_scan().scan, {.sequence = "<TR>800</TR><TE>4</TE>"});
  save("plain.h5", *small_scan().scan);
  write_file(at("out.json"), "\xEF\xBB\xBF{\"TaskName\": \"rest\", \"EchoTime\": 1}");
  succeed("timed.h5 -o out.nii");
  EXPECT_THAT(said_, HasSubstr("other values than the scan for EchoTime"));
  EXPECT_EQ(json_in("out.json")["EchoTime"], 0.004);
  EXPECT_EQ(json_in("out.json")["replaced"]["EchoTime"], 1);
  succeed("plain.h5 -o out.nii");
  EXPECT_EQ(json_in("out.json")["TaskName"], "rest");
  EXPECT_FALSE(json_in("out.json").contains("RepetitionTime"));

  write_file(at("out.json"), "[1, 2]");
  succeed("timed.h5 -o out.nii");
  EXPECT_EQ(contents("out.json"), "[1, 2]");
}

TEST_F(LabelsTest, ASidecarOfTheFirstReleaseIsReplacedWhole) {
  save("scan.h5", *small_scan().scan);
  write_file(at("out.json"), R"({"format": 1, "frames": [{"contrast": 0, "phase": 0, "repetition": 7, "set": 0}]})");
  succeed("-q scan.h5 -o out.nii");
  EXPECT_EQ(said_, "");
  EXPECT_EQ(json_in("out.json")["frames"][0]["repetition"], 0);
}

TEST_F(LabelsTest, TheDiffusionTableIsWrittenAsFslReadsIt) {
  std::string table = "<diffusionDimension>contrast</diffusionDimension>";
  for (const char* direction :
       {"<rl>0</rl><ap>0</ap><fh>0</fh>", "<rl>2</rl><ap>0</ap><fh>0</fh>", "<rl>0</rl><ap>0.6</ap><fh>0.8</fh>"}) {
    const char* b_value = table.ends_with("Dimension>") ? "0" : "1000";
    table += xml_element("diffusion", xml_element("gradientDirection", direction) + xml_element("bvalue", b_value));
  }
  save("scan.h5", *along(&Counters::contrast).scan, {.sequence = table});
  succeed("scan.h5 -o out.nii");
  EXPECT_EQ(contents("out.bval"), "0 1000 1000\n");
  EXPECT_EQ(contents("out.bvec"), "0 -1 0\n0 0 0.6\n0 0 0.8\n");
}

TEST_F(LabelsTest, ASideInputFromAnotherTablePositionIsRefused) {
  save("moved.h5", *small_scan().scan, {.measurement = "<relativeTablePosition><z>80</z></relativeTablePosition>"});
  save("scan.h5", *small_scan().scan);
  succeed("moved.h5 -o prior.nii");
  EXPECT_EQ(json_in("prior.json")["relative_table_position_mm"], (std::vector{0, 0, 80}));
  expect_refusal("scan.h5 --prior prior.nii", "the table moved by 80 mm");
}

TEST_F(DicomLabelsTest, PlanesHaveTheirSpacingTimeAndBandwidth) {
  const Simulation simulation = time_series();
  for (AcquisitionHeader& readout : simulation.scan->index) readout.position_mm.z = 7.5F * readout.counters.slice;
  save("scan.h5", *simulation.scan, {"SIEMENS", "<TR>2000</TR>", "<initialSeriesNumber>7</initialSeriesNumber>"});
  to_dicom();
  EXPECT_EQ(attribute("SpacingBetweenSlices"), Texts(9, "7.5"));
  EXPECT_EQ(attribute("PixelBandwidth"), Texts(9, "6250"));
  EXPECT_EQ(attribute("SeriesNumber"), Texts(9, "1701"));
  EXPECT_EQ(attribute("AcquisitionTime").at(5), "103002.5000");
}

TEST_F(DicomLabelsTest, ACineHasTriggerTimes) {
  const Simulation simulation = along(&Counters::phase);
  for (AcquisitionHeader& readout : simulation.scan->index) readout.physiology_stamps[0] = 16 * readout.counters.phase;
  save("scan.h5", *simulation.scan, {"SIEMENS"});
  to_dicom();
  EXPECT_THAT(attribute("TriggerTime"), ElementsAre("0", "40", "80"));
}

TEST_F(DicomLabelsTest, OnlyAScanThatInvertsIsCalledInversionRecovery) {
  save("scan.h5", *small_scan().scan, {"SIEMENS", "<TR>800</TR><TI>300</TI>"});
  to_dicom();
  EXPECT_THAT(attribute("ScanningSequence"), ElementsAre("RM"));
  save("scan.h5", *small_scan().scan, {"SIEMENS", "<TR>2300</TR><TI>900</TI>"});
  to_dicom();
  EXPECT_THAT(attribute("ScanningSequence"), ElementsAre("RM\\IR"));
  for (const auto counter : {&Counters::contrast, &Counters::set}) {
    save("scan.h5", *along(counter).scan, {"SIEMENS", "<TI>300</TI><TI>700</TI><TI>2000</TI>"});
    to_dicom();
    EXPECT_THAT(attribute("InversionTime"), ElementsAre("300", "700", "2000"));
  }
}

TEST_F(DicomLabelsTest, OneVisitIsOneStudyAndATableMoveAnotherFrameOfReference) {
  std::set<Texts> studies;
  std::set<Texts> frames;
  for (const std::string table : {"", "", "<relativeTablePosition><z>80</z></relativeTablePosition>"}) {
    save("scan.h5", *small_scan().scan, {.measurement = "<frameOfReferenceUID>1.2.3</frameOfReferenceUID>" + table});
    to_dicom();
    studies.insert(attribute("StudyInstanceUID"));
    frames.insert(attribute("FrameOfReferenceUID"));
  }
  EXPECT_EQ(studies.size(), 1);
  EXPECT_EQ(frames.size(), 2);
}

TEST_F(DicomLabelsTest, ValuesThatCannotBeAreLeftOut) {
  save("scan.h5", *small_scan().scan,
       {.sequence = "<TR>7,5</TR>",
        .sections = "<subjectInformation><patientBirthdate>1981-02-29</patientBirthdate></subjectInformation>"});
  to_dicom();
  EXPECT_THAT(attribute("RepetitionTime"), Not(testing::Contains("7")));
  EXPECT_THAT(attribute("PatientBirthDate"), Not(testing::Contains(testing::HasSubstr("1981"))));
  // The year alone may turn up among the random digits of a UID.
  EXPECT_NE(shell("grep -qE '1981-?02-?29' dicom/*"), 0);
}

TEST_F(DicomLabelsTest, AnonymizingIsDeclaredAndHidesTheTimeOfDay) {
  save("scan.h5", *time_series().scan, {"SIEMENS", "<TR>2000</TR>"});
  to_dicom("--anonymize");
  EXPECT_EQ(attribute("PatientIdentityRemoved"), Texts(9, "YES"));
  EXPECT_THAT(attribute("AcquisitionTime"), testing::IsEmpty());
}

TEST_F(LabelsTest, AnonymizingKeepsTheStepsOfTimeAndNeitherItsOriginNorTheMeasurement) {
  save("scan.h5", *time_series().scan, {"SIEMENS", "<TR>2000</TR>"});
  const auto holds = [&](std::uint32_t number) {
    return contents("out.mrd").find(bytes_of(std::span(&number, 1))) != std::string::npos;
  };
  for (const bool anonymous : {false, true}) {
    succeed(anonymous ? "scan.h5 -o out.mrd --anonymize" : "scan.h5 -o out.mrd");
    EXPECT_EQ(holds(morning), !anonymous);
    EXPECT_EQ(holds(987654), !anonymous);
  }
  succeed("scan.h5 -o out.nii --anonymize");
  EXPECT_EQ(json_in("out.json")["SliceTiming"], (std::vector{0.0, 1.0, 0.5}));
}

TEST_F(LabelsTest, AnonymizingKeepsTimesThatCountFromZero) {
  const Simulation series = time_series();
  for (AcquisitionHeader& readout : series.scan->index) readout.time_stamp -= std::min(readout.time_stamp, morning);
  save("scan.h5", *series.scan, {"SIEMENS", "<TR>2000</TR>"});
  succeed("scan.h5 -o out.nii --anonymize");
  EXPECT_EQ(json_in("out.json")["SliceTiming"], (std::vector{0.0, 1.0, 0.5}));
  EXPECT_EQ(json_in("out.json")["RepetitionTime"], 2);
}

TEST_F(LabelsTest, NothingOfAnEarlierRunOrOfAnotherProgramStaysInAnAnonymousSidecar) {
  save("smith.h5", *time_series().scan, {"SIEMENS", "<TR>2000</TR>"});
  succeed("smith.h5 -o out.nii --report out.json");
  succeed("smith.h5 -o out.nii --anonymize");
  EXPECT_THAT(contents("out.json"), testing::Not(testing::HasSubstr("smith")));
  ASSERT_EQ(shell(R"(echo '{"PatientName": "Smith"}' > other.json)"), 0);
  expect_refusal("smith.h5 -o other.nii --anonymize", "cannot vouch");
}

TEST_F(LabelsTest, ASeriesWithARepetitionMissingHasNoRepetitionTime) {
  const Simulation series = time_series();
  for (AcquisitionHeader& readout : series.scan->index) {
    if (readout.counters.repetition < 2) continue;
    ++readout.counters.repetition;
    readout.time_stamp += 800;
  }
  save("scan.h5", *series.scan, {"SIEMENS", "<TR>2000</TR>"});
  succeed("scan.h5 -o out.nii");
  EXPECT_FALSE(json_in("out.json").contains("RepetitionTime"));
}

}  // namespace
}  // namespace mrirecon::test
