// No output takes the place of raw data, or of another scan's image under a name that the program made up.

#include "io/files.hpp"
#include "support/described_scan.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using ReplacingTest = DescribedScanTest;

TEST_F(ReplacingTest, RawDataSurviveEverySubcommand) {
  save("scan.h5", *small_scan().scan);
  for (const std::string name : {"raw.h5", "raw.mrd"}) {
    save(name, *small_scan({.seed = 2}).scan);
    const std::string bytes = contents(name);
    for (const std::string words : {"scan.h5 -o ", "scan.h5 --report ", "simulate --matrix 8 -o ", "send scan.h5 -o "})
      expect_refusal(words + name, "holds raw data");
    EXPECT_EQ(contents(name), bytes);
  }
  // A scan is told by its content, whatever its name.
  rename(at("raw.h5"), at("raw.nii"));
  expect_refusal("scan.h5 -o raw.nii", "holds raw data");
}

TEST_F(ReplacingTest, AnArrayIsReplacedOnlyByWhatMadeIt) {
  save("scan.h5", *small_scan().scan);
  for (int run = 0; run < 2; ++run) {
    succeed("convert scan.h5 -o k.cfl");
    succeed("scan.h5 -o image.cfl");
  }
  expect_refusal("scan.h5 -o k.cfl", "holds raw data");
  write_file(at("theirs.cfl"), std::string(8, '\1'));
  write_file(at("theirs.hdr"), "# Dimensions\n1 1\n");
  expect_refusal("convert scan.h5 -o theirs.cfl", "holds raw data");
}

TEST_F(ReplacingTest, ImagesAndSimulationsCanBeMadeAgain) {
  for (int run = 0; run < 2; ++run) {
    simulate_scan();
    for (const std::string name : {"out.h5", "out.mrd", "out.nii.gz", "out.png"})
      succeed("scan.h5 --report run.log -o " + name);
  }
}

TEST_F(ReplacingTest, ADefaultNameGivesWayToAnotherScansImage) {
  save("a/scan.h5", *small_scan().scan);
  save("b/scan.h5", *small_scan({.seed = 2}).scan);
  for (const std::string name : {"scan", "anonymous"}) {
    const std::string option = name == "scan" ? "" : " --anonymize";
    succeed("a/scan.h5" + option);
    const std::string first = contents(name + "_direct.nii.gz");
    for (int run = 0; run < 2; ++run) {
      succeed("b/scan.h5" + option);
      EXPECT_THAT(said_, HasSubstr("wrote " + name + "-2_direct.nii.gz"));
    }
    EXPECT_EQ(contents(name + "_direct.nii.gz"), first);
    succeed("a/scan.h5" + option);
    EXPECT_THAT(said_, HasSubstr("wrote " + name + "_direct.nii.gz"));
  }
}

TEST_F(ReplacingTest, ScansOfOneNameAreToldApartByTheirFolders) {
  save("a/scan.h5", *small_scan().scan);
  save("b/scan.h5", *small_scan({.seed = 2}).scan);
  succeed("a/scan.h5 b/scan.h5 -o deep/er/{}.nii");
  EXPECT_NE(NiftiFile(at("deep/er/a_scan.nii")).values(), NiftiFile(at("deep/er/b_scan.nii")).values());
}

TEST_F(ReplacingTest, FilesOfAnEarlierRunAreNamed) {
  simulate_scan();
  succeed("scan.h5 --g-factor --replicas 8 -o out.nii");
  EXPECT_THAT(said_, Not(HasSubstr("earlier")));
  succeed("scan.h5 -o out.nii");
  EXPECT_THAT(said_, HasSubstr("not this run's: out_gfactor.nii"));
}

TEST_F(ReplacingTest, AnOptionIsObeyedOrRefused) {
  simulate_scan("-o scan.mrd");
  expect_refusal("--anonymize send scan.mrd", "before the subcommand", 2);
  expect_refusal("--pipeline grappa info scan.mrd", "before the subcommand", 2);
  expect_refusal("scan.mrd --group dataset", "only for an HDF5 file");
  expect_refusal("scan.mrd", "--no-mpi", 1, "PMI_SIZE=2");
  EXPECT_EQ(mrirecon("scan.mrd --no-mpi", "PMI_SIZE=2"), 0) << said_;
}

}  // namespace
}  // namespace mrirecon::test
