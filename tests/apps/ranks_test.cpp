#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class RanksTest : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    if (!exists(std::filesystem::path(program()).replace_filename("../lib/libmrirecon_mpi.so")))
      GTEST_SKIP() << "this build has no MPI";
    create_directory(at("cache"));
  }

  /// Open MPI does not free all that it allocates.
  static std::string mpirun(int ranks) {
    return fmt::format(
        "ASAN_OPTIONS=detect_leaks=0 TMPDIR=$PWD/cache timeout 300 mpirun --quiet --allow-run-as-root --oversubscribe "
        "--bind-to none --mca pml ob1 --mca btl self,vader -n {}",
        ranks);
  }

  void expect_alike(const std::string& words, const std::vector<std::string>& endings = {""}, double tolerance = 1e-5) {
    for (const int ranks : {1, 2, 3}) {
      ASSERT_EQ(mrirecon(fmt::format("-q {0} --device cpu -o {1}.nii --report r{1}.json", words, ranks), mpirun(ranks)),
                0)
          << said_;
      for (const std::string& ending : endings) {
        EXPECT_LT(relative_error(magnitudes(fmt::format("{}{}.nii", ranks, ending)),
                                 exact(magnitudes("1" + ending + ".nii"))),
                  tolerance)
            << words << ranks;
      }
      const auto report = nlohmann::json::parse(contents(fmt::format("r{}.json", ranks)));
      const auto alone = nlohmann::json::parse(contents("r1.json"));
      EXPECT_EQ(report["choices"].value("ranks", 1), ranks);
      EXPECT_EQ(report["solves"].size(), alone["solves"].size());
      EXPECT_EQ(report["warnings"], alone["warnings"]);
    }
  }

  /// A copy whose last readout has a sample that is not a number.
  void spoil(const std::string& from, const std::string& to) {
    std::string stream = contents(from);
    stream.replace(stream.size() - 6, 4, "\xFF\xFF\xFF\xFF");
    std::ofstream(at(to), std::ios::binary) << stream;
  }
};

TEST_F(RanksTest, AnyNumberGivesTheSameSlices) {
  simulate_scan("--slices 2 -o scan.h5");
  expect_alike("scan.h5");
  expect_alike("scan.h5 --pipeline grappa --g-factor --replicas 8", {"", "_gfactor"});
}

TEST_F(RanksTest, AnyNumberGivesTheSameFieldCorrectedSeries) {
  simulate_scan("--trajectory spiral --off-resonance 40 --repetitions 35 -o scan.h5");
  expect_alike("scan.h5 --field-map scan_field.nii.gz --iterations 6");
}

TEST_F(RanksTest, AnyNumberGivesTheSameMaps) {
  simulate_scan("--slices 3 --te 10,30,60 --decay -o scan.mrd");
  expect_alike("scan.mrd --pipeline t2", {"", "_m0"});
}

TEST_F(RanksTest, AVolumeIsSharedByItsChannels) {
  ASSERT_EQ(
      mrirecon("simulate --trajectory radial --matrix 24x24x24 --coils 7 --readouts 300 --write-coil-maps -o scan.h5"),
      0);
  expect_alike("scan.h5 --pipeline cs --iterations 8", {""}, 1e-4);
  expect_alike("scan.h5 --coil-maps scan_maps.nii", {""}, 1e-4);
  const auto bytes = [&](const char* report) {
    return nlohmann::json::parse(contents(report))["peak_device_bytes"].get<double>();
  };
  // The first of three ranks holds two of the seven maps.
  EXPECT_LT(bytes("r3.json"), bytes("r1.json") - 5 * 24 * 24 * 24 * 8);
}

TEST_F(RanksTest, ASeriesIsSharedAmongMoreRanksThanChannels) {
  ASSERT_EQ(mrirecon("simulate --trajectory radial --matrix 24 --coils 2 --readouts 5 --repetitions 24 -o scan.h5"), 0);
  expect_alike("scan.h5 --regularizer temporal-tv --iterations 8", {""}, 1e-4);
}

TEST_F(RanksTest, AFailureEndsAllThatShareChannels) {
  simulate_scan("--trajectory radial --slices 2 -o scan.mrd");
  spoil("scan.mrd", "bad.mrd");
  expect_refusal("bad.mrd -o image.nii", "not finite", 1, mpirun(3));
}

TEST_F(RanksTest, AFailedRankFailsTheJobAndLeavesNothing) {
  simulate_scan("--slices 3 -o scan.mrd");
  spoil("scan.mrd", "bad.mrd");
  expect_refusal("bad.mrd -o dicom/", "rank 2: ", 1, mpirun(3));
  EXPECT_THAT(said_, HasSubstr("not finite"));
  expect_refusal("none.mrd", "cannot read", 1, mpirun(3));
  expect_refusal("scan.mrd -o scan.mrd/image.nii", "cannot make the folder", 1, mpirun(2));
  expect_refusal("scan.mrd --memory 1K --device cpu", "of memory", 1, mpirun(2));
  expect_refusal("- < scan.mrd", "standard input", 1, mpirun(2));

  EXPECT_EQ(mrirecon("bad.mrd scan.mrd -o {}.nii", mpirun(3)), 1);
  EXPECT_TRUE(listing().contains("scan.nii"));
  EXPECT_FALSE(listing().contains("bad.nii"));
}

TEST_F(RanksTest, RanksMustAgreeOnTheirWork) {
  simulate_scan("--slices 2 -o a.h5");
  create_directory(at("elsewhere"));
  simulate_scan("--slices 2 --seed 7 -o elsewhere/a.h5");
  expect_refusal(fmt::format("a.h5 : -n 1 -wdir elsewhere '{}' a.h5", program()), "other files", 1, mpirun(1));
  const std::string own = "sh -c 'exec \"$0\" \"$@\" -o $OMPI_COMM_WORLD_RANK.nii'";
  expect_refusal("a.h5", "different command lines", 1, mpirun(2) + " " + own);
  EXPECT_EQ(mrirecon("a.h5 --no-mpi", mpirun(2) + " " + own), 0) << said_;
  EXPECT_THAT(listing(), testing::IsSupersetOf({"0.nii", "1.nii"}));
}

TEST_F(RanksTest, APlainRunDoesNotLoadMpi) {
  simulate_scan();
  ASSERT_EQ(mrirecon("-q scan.h5", "LD_DEBUG=files"), 0);
  EXPECT_THAT(said_, HasSubstr("libhdf5"));
  EXPECT_THAT(said_, testing::Not(HasSubstr("mpi.so")));
}

using SeveralScansTest = CommandTest;

TEST_F(SeveralScansTest, EachGetsItsOwnOutputAndOneMayFail) {
  simulate_scan("-o a.h5");
  simulate_scan("--trajectory radial -o b.h5");
  ASSERT_EQ(mrirecon("b.h5 -o alone.nii"), 0);
  expect_refusal("a.h5 --regularizer wavelet tv", "tv is given as a scan");
  expect_refusal("a.h5 --noise {}_noise.h5", "cannot read a_noise.h5");
  ASSERT_EQ(shell("touch empty.h5"), 0);
  EXPECT_EQ(mrirecon("a.h5 empty.h5 b.h5 -o {}.nii --report {}.txt"), 1);
  EXPECT_THAT(said_, HasSubstr("error: empty.h5: "));
  EXPECT_THAT(listing(), testing::IsSupersetOf({"a.nii", "a.txt", "b.txt"}));
  EXPECT_LT(relative_error(magnitudes("b.nii"), exact(magnitudes("alone.nii"))), 1e-5);
  EXPECT_EQ(mrirecon("a.h5 b.h5 --anonymize"), 0);
  EXPECT_THAT(listing(), testing::IsSupersetOf({"anonymous_1_sense.nii.gz", "anonymous_2_sense.nii.gz"}));
}

TEST_F(SeveralScansTest, NoOutputReplacesAnotherOrAnInput) {
  simulate_scan("-o a.h5");
  ASSERT_EQ(shell("mkdir sub && cp a.h5 sub/ && cp a.h5 a_x.h5 && cp a.h5 a_gfactor.h5"), 0);
  expect_refusal("a.h5 a_x.h5 -o one.nii", "need {}", 2);
  ASSERT_EQ(mrirecon("a.h5 sub/a.h5"), 0) << said_;
  EXPECT_THAT(listing(), testing::IsSupersetOf({"a_sense.nii.gz", "sub_a_sense.nii.gz"}));
  ASSERT_EQ(shell("cp a.h5 a_noise.h5"), 0);
  EXPECT_EQ(mrirecon("a.h5 sub/a.h5 --noise {}_noise.h5"), 1);
  EXPECT_THAT(said_, HasSubstr("sub_a_noise.h5"));
  EXPECT_EQ(mrirecon("a.h5 a_x.h5 -o {}_x.h5"), 1);
  EXPECT_EQ(contents("a_x.h5"), contents("a.h5"));
  EXPECT_EQ(mrirecon("a.h5 a_gfactor.h5 --pipeline direct --g-factor -o {}.nii"), 1);
  EXPECT_THAT(said_, HasSubstr("another scan's output"));
}

}  // namespace
}  // namespace mrirecon::test
