#include <nlohmann/json.hpp>

#include "io/cfl/cfl.hpp"
#include "support/command.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(CommandTest, GoesFromAScanToAnImageWithNoOptions) {
  simulate_scan();
  const std::string scan = contents("scan.h5");
  const auto changed = last_write_time(at("scan.h5"));
  ASSERT_EQ(mrirecon("scan.h5"), 0) << said_;
  EXPECT_THAT(said_, HasSubstr("sense on cpu, because"));
  EXPECT_THAT(said_, Not(HasSubstr("\r")));
  EXPECT_LT(magnitude_error(magnitudes("scan_sense.nii.gz"), magnitudes("scan_truth.nii.gz")), 0.01);
  EXPECT_EQ(contents("scan.h5"), scan);
  EXPECT_EQ(last_write_time(at("scan.h5")), changed);
}

TEST_F(CommandTest, ReportsChoicesVariantsTimesAndResiduals) {
  simulate_scan("--trajectory radial -o 'a \"b\"\xff.h5'");
  ASSERT_EQ(mrirecon("-q a*.h5 -o out.png --report r.json --iterations 7 --tolerance 0 --threads 3"), 0) << said_;
  EXPECT_EQ(said_, "");
  EXPECT_EQ(contents("out.png").substr(1, 3), "PNG");
  const auto report = nlohmann::json::parse(contents("r.json"));
  EXPECT_EQ(report["scan"], "a \"b\"\uFFFD.h5");
  EXPECT_EQ(report["choices"]["trajectory_units"], "cycles/voxel");
  EXPECT_EQ(report["choices"]["k_sign"], -1);
  EXPECT_EQ(report["primitives"]["toeplitz"]["variants"][0], "fused");
  EXPECT_EQ(report["solves"][0]["residuals"].size(), 7);
  EXPECT_TRUE(report["stage_seconds"].contains("solve"));
}

TEST_F(CommandTest, ReportsEveryChoiceThatTheManualPromises) {
  simulate_scan("--off-resonance 60 -o lines.h5");
  simulate_scan("--trajectory radial -o spokes.h5");
  nlohmann::json choices = nlohmann::json::object();
  for (const char* words : {"lines.h5 --field-map lines_field.nii.gz", "lines.h5 --pipeline direct", "spokes.h5"}) {
    ASSERT_EQ(mrirecon(fmt::format("{} --iterations 2 --report r.json", words)), 0) << said_;
    choices.update(nlohmann::json::parse(contents("r.json"))["choices"]);
  }
  for (const char* name :
       {"pipeline",        "regularizer",   "fourier",          "accuracy", "voxel_basis",      "combination",
        "map_sets",        "virtual_coils", "trajectory_units", "k_sign",   "field_sign",       "field_units",
        "pipeline_reason", "device_reason", "channels",         "slices",   "images_per_slice", "image_matrix",
        "voxel_mm",        "acceleration",  "whitened"}) {
    EXPECT_TRUE(choices.contains(name)) << name;
  }
}

TEST_F(CommandTest, APriorLowersTheError) {
  ASSERT_EQ(mrirecon("simulate --matrix 96 --coils 2 --trajectory radial --readouts 16 --write-prior --write-coil-maps "
                     "-o scan.h5"),
            0);
  ASSERT_EQ(mrirecon("scan.h5 --coil-maps scan_maps.nii -o plain.nii"), 0) << said_;
  ASSERT_EQ(mrirecon("scan.h5 --coil-maps scan_maps.nii --prior scan_prior.nii.gz -o guided.nii"), 0) << said_;
  const auto truth = magnitudes("scan_truth.nii.gz");
  EXPECT_LT(magnitude_error(magnitudes("guided.nii"), truth), 0.5 * magnitude_error(magnitudes("plain.nii"), truth));
  expect_refusal("scan.h5 --prior scan_maps.nii", "one volume of real values");
}

TEST_F(CommandTest, AFieldMapMayBeAnImageInAnyFormatOrARawScanOnAnotherGrid) {
  ASSERT_EQ(mrirecon("simulate --matrix 64 --coils 4 --trajectory spiral --acceleration 1 --dwell 8 --off-resonance "
                     "120 -o scan.h5"),
            0);
  ASSERT_EQ(
      mrirecon("simulate --matrix 64 --coils 2 --acceleration 1 --dwell 1 --te 3,5.5 --off-resonance 120 -o fine.h5"),
      0);
  ASSERT_EQ(
      mrirecon(
          "simulate --matrix 44 --coils 2 --acceleration 1 --dwell 1 --te 3,5.5 --off-resonance 120 -o coarse.mrd"),
      0);
  for (const std::string name : {"map.nrrd", "map.cfl"})
    ASSERT_EQ(mrirecon("fine.h5 --pipeline fieldmap -o " + name), 0) << said_;
  const auto error = [&](const std::string& words) {
    EXPECT_EQ(mrirecon("scan.h5 -o out.nii " + words), 0) << said_;
    return magnitude_error(magnitudes("out.nii"), magnitudes("scan_truth.nii.gz"));
  };
  const double blurred = error("");
  for (const std::string name : {"scan_field.nii.gz", "map.nrrd", "map.cfl", "coarse.mrd"})
    EXPECT_LT(error("--field-map " + name), 0.5 * blurred) << name;
  expect_refusal("scan.h5 --field-map scan.h5", "--field-map cannot be used");
  expect_refusal("fine.h5 --field-map map.nrrd --pipeline grappa", "cannot use --field-map");
}

TEST_F(CommandTest, EchoTimesServeOnlyOneScan) {
  simulate_scan("--acceleration 1 --dwell 1 --te 3,5.5 --off-resonance 60 -o echoes.h5");
  simulate_scan("--acceleration 1 --dwell 1 --te 20,40 --decay --off-resonance 60 -o scan.h5");
  ASSERT_EQ(mrirecon("scan.h5 --pipeline direct --field-map echoes.h5 --te 3,5.5 -o out.nii"), 0) << said_;
  EXPECT_EQ(nlohmann::json::parse(contents("out.json"))["frames"][1]["echo_time_ms"], 40);
  for (const std::string pipeline : {"t2", "t2star"})
    expect_refusal("scan.h5 --field-map echoes.h5 --te 20,40 --pipeline " + pipeline, "--pipeline fieldmap");
  EXPECT_EQ(mrirecon("scan.h5 --field-map echoes.h5 --pipeline t2star --iterations 3"), 0) << said_;
}

TEST_F(CommandTest, ForcedChoicesAreObeyedOrRefused) {
  simulate_scan();
  ASSERT_EQ(mrirecon("--variant toeplitz=fft scan.h5 --variant fft=fftw --memory 1.5G --report r.json"), 0) << said_;
  EXPECT_EQ(nlohmann::json::parse(contents("r.json"))["primitives"]["toeplitz"]["variants"][0], "fft");
  expect_refusal("scan.h5 --variant toeplitz=magic", "it has fused, fft");
  expect_refusal("scan.h5 --variant magic=fft", "toeplitz", 2);
  ASSERT_EQ(mrirecon("scan.h5 --pipeline direct --lambda 1 --variant sparse=rows"), 0);
  EXPECT_THAT(said_, testing::AllOf(HasSubstr("sparse=rows had no effect"), HasSubstr("no effect on the direct")));
  expect_refusal("scan.h5 --memory 100K", "MiB of memory");
}

TEST_F(CommandTest, TuningIsKeptAndUsed) {
  simulate_scan();
  const auto tuned = [&] {
    EXPECT_EQ(mrirecon("scan.h5 --report r.json"), 0) << said_;
    return nlohmann::json::parse(contents("r.json"))["choices"]["tuned"];
  };
  EXPECT_EQ(tuned(), false);
  ASSERT_EQ(mrirecon("tune --device cpu"), 0) << said_;
  EXPECT_THAT(said_, HasSubstr("toeplitz"));
  EXPECT_EQ(tuned(), true);
  remove_all(at("cache"));
  std::ofstream(at("cache")) << "not a folder";
  EXPECT_EQ(tuned(), false);
}

TEST_F(CommandTest, InfoDescribesAScanAndWritesNothing) {
  simulate_scan();
  const auto files = listing();
  ASSERT_EQ(mrirecon("info scan.h5"), 0);
  for (const char* text : {"80 x 48 x 1", "embedded", "sense", "MiB"}) EXPECT_THAT(said_, HasSubstr(text));
  EXPECT_EQ(listing(), files);
}

TEST_F(CommandTest, ACflExportGivesTheSameImage) {
  for (const std::string kind : {"cartesian", "radial"}) {
    simulate_scan("--slices 2 --repetitions 2 --te 10,30,60 --decay -o scan.h5 --trajectory " + kind);
    ASSERT_EQ(mrirecon("convert scan.h5 -o ksp.cfl"), 0) << said_;
    EXPECT_EQ(cfl::read_extents(at("ksp"))[cfl::echo], 3);
    EXPECT_EQ(cfl::read_extents(at("ksp"))[cfl::time], 2);
    ASSERT_EQ(mrirecon("scan.h5 --pipeline direct -o a.nii"), 0) << said_;
    ASSERT_EQ(mrirecon(std::string("ksp --pipeline direct -o b.cfl") +
                       (kind == "radial" ? " --trajectory ksp_traj.cfl" : "")),
              0)
        << said_;
    EXPECT_LT(relative_error(cfl::read(at("b.cfl")).values, exact(magnitudes("a.nii"))), 1e-5) << kind;
  }
}

TEST_F(CommandTest, SaysWhenAnOptionHasNoEffect) {
  simulate_scan("--te 3,5.5 --off-resonance 60 -o scan.h5");
  for (const std::string words :
       {"--field-units rad/s", "--echo-time 2", "--smoothing 1", "--replicas 8", "--combine rss", "--look-locker"}) {
    ASSERT_EQ(mrirecon("scan.h5 " + words), 0) << said_;
    EXPECT_THAT(said_, HasSubstr(words.substr(0, words.find(' ')) + " has no effect"));
  }
  ASSERT_EQ(mrirecon("scan.h5 --field-map scan.h5 --smoothing 1 --echo-time 2 --iterations 2"), 0) << said_;
  EXPECT_THAT(said_, Not(HasSubstr("no effect")));
  expect_refusal("scan.h5 --pipeline fieldmap --field-units rad/s", "writes Hz");
  expect_refusal("scan.h5 --noise-group noise", "--noise", 2);
}

TEST_F(CommandTest, AMapTakesAPriorThoughNoLineIsSkipped) {
  simulate_scan("--acceleration 1 --te 10,40,90 --decay --write-prior -o scan.h5");
  ASSERT_EQ(mrirecon("scan.h5 --pipeline t2 --prior scan_prior.nii.gz -o t2.nii --report r.json"), 0) << said_;
  EXPECT_EQ(nlohmann::json::parse(contents("r.json"))["choices"]["regularizer"], "smooth");
}

TEST_F(CommandTest, AnImageSaysWhatMadeItAndItsUnits) {
  simulate_scan("--acceleration 1 --te 10,40,90 --decay -o scan.h5");
  for (const std::string name : {"t2.nii", "t2.nrrd"}) {
    ASSERT_EQ(mrirecon("scan.h5 --pipeline t2 -o " + name), 0) << said_;
    EXPECT_THAT(contents(name).substr(name == "t2.nii" ? 148 : 18, 80),
                testing::ContainsRegex("^mrirecon [0-9.]+: T2, ms"));
  }
}

TEST_F(CommandTest, TheListOfFramesIsNeverStaleAndCanShareAFileWithTheReport) {
  simulate_scan("--te 10,40 -o echoes.h5");
  simulate_scan("-o one.h5");
  ASSERT_EQ(mrirecon("echoes.h5 -o out.nii"), 0) << said_;
  ASSERT_EQ(mrirecon("one.h5 -o out.nrrd"), 0) << said_;
  EXPECT_THAT(said_, HasSubstr("frames of another image"));
  EXPECT_EQ(nlohmann::json::parse(contents("out.json"))["frames"].size(), 2);
  ASSERT_EQ(mrirecon("one.h5 -o out.nii"), 0) << said_;
  EXPECT_EQ(nlohmann::json::parse(contents("out.json"))["frames"].size(), 1);
  ASSERT_EQ(mrirecon("one.h5 -o out.nii --report out.json"), 0) << said_;
  EXPECT_THAT(contents("out.json"), testing::AllOf(HasSubstr("stage_seconds"), HasSubstr("frames")));
}

TEST_F(CommandTest, SimulatedMapsGiveTheTruthInEitherFormat) {
  simulate_scan("--calibration 0 --write-coil-maps -o ksp.cfl");
  ASSERT_EQ(mrirecon("ksp.cfl --coil-maps ksp_maps.cfl --complex -o out.cfl"), 0) << said_;
  EXPECT_LT(relative_error(cfl::read(at("out")).values, exact(cfl::read(at("ksp_truth")).values)), 0.01);
  simulate_scan("--calibration 0 --write-coil-maps -o scan.h5");
  ASSERT_EQ(mrirecon("-q scan.h5 --coil-maps scan_maps.nii -o out.nii"), 0) << said_;
  EXPECT_EQ(said_, "");
  EXPECT_LT(magnitude_error(magnitudes("out.nii"), magnitudes("scan_truth.nii.gz")), 0.01);
}

TEST_F(CommandTest, ASumOfRegularisersTakesALambdaForEach) {
  simulate_scan();
  ASSERT_EQ(mrirecon("scan.h5 --regularizer tv:0.25,wavelet --iterations 4 --report r.json"), 0) << said_;
  const auto report = nlohmann::json::parse(contents("r.json"));
  EXPECT_EQ(report["choices"]["regularizer"], "tv,wavelet");
  EXPECT_EQ(report["solves"][0]["lambda"], 0.25);
  for (const std::string terms : {"tv,tv", "l2,tv", "tv:", "tv:-1", "tv:nan", "l2:1:2", "haar"})
    expect_refusal("scan.h5 --regularizer " + terms, "a list from", 2);
}

TEST_F(CommandTest, AMapComesWithItsCompanions) {
  simulate_scan("--acceleration 1 --ti 100,700,1500,4000 -o scan.h5");
  ASSERT_EQ(mrirecon("scan.h5 --pipeline t1 -o map.nii"), 0) << said_;
  EXPECT_LT(magnitude_error(magnitudes("map.nii"), magnitudes("scan_t1.nii.gz")), 0.05);
  EXPECT_LT(magnitude_error(magnitudes("map_m0.nii"), magnitudes("scan_truth.nii.gz")), 0.02);
  EXPECT_TRUE(exists(at("map_residual.nii")) && exists(at("map_error.nii")));
}

TEST_F(CommandTest, AMissingTruncatedOrForeignFileGetsOneLine) {
  simulate_scan();
  expect_refusal("'no\nsuch.h5'", "No such file");
  expect_refusal(".", "not a regular file");
  expect_refusal("scan_truth.nii.gz", "not in a known format");
  ASSERT_EQ(mrirecon("scan.h5 -o images.h5"), 0);
  expect_refusal("images.h5", "not an ISMRMRD scan");
  resize_file(at("scan.h5"), file_size(at("scan.h5")) / 2);
  expect_refusal("scan.h5 --report r.json", "truncated");
}

TEST_F(CommandTest, OutputsThatCannotServeAreRefused) {
  simulate_scan("--repetitions 2 -o scan.h5");
  expect_refusal("scan.h5 -o ./scan.h5", "is an input");
  expect_refusal("scan.h5 --report scan.h5", "is an input");
  expect_refusal("scan.h5 -o out.nii --report out.nii", "two outputs");
  expect_refusal("scan.h5 -o scan.h5/out.nii", "cannot make the folder");
  expect_refusal("scan.h5 -o out.jpg", "must end in");
  expect_refusal("scan.h5 --device cuda:99", "--device cuda:99 cannot be used");
}

TEST_F(CommandTest, AnEmptyNameForTheScanIsRefused) {
  for (const char* words : {"''", "info ''", "convert '' -o k.cfl"}) expect_refusal(words, "name is empty");
}

TEST_F(CommandTest, ACommandLineThatDoesNotParseExitsWithTwo) {
  for (const char* words : {"", "a.h5 b.h5 -o c.nii", "a.h5 --pipeline magic", "a.h5 --lambda nan",
                            "a.h5 --iterations 0", "a.h5 --device gpu", "simulate", "simulate -o a.h5 --matrix 0x4"}) {
    expect_refusal(words, "--help", 2);
  }
  EXPECT_EQ(mrirecon("--help"), 0);
  EXPECT_THAT(said_, HasSubstr("Examples:"));
}

TEST_F(CommandTest, ShowsProgressOnATerminal) {
  simulate_scan();
  ASSERT_EQ(mrirecon("scan.h5\" /dev/null </dev/null", "script -qec \""), 0) << said_;
  EXPECT_THAT(said_, HasSubstr("####] 100%"));
}

}  // namespace
}  // namespace mrirecon::test
