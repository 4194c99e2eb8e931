// The pipelines that write coil maps and coil images.

#include "support/command.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

using CoilsTest = CommandTest;

TEST_F(CoilsTest, WrittenMapsGiveTheSameImage) {
  for (const char* scan : {"--slices 3 --acceleration 3 --repetitions 2", "--trajectory radial",
                           "--trajectory epi --acceleration 1 --slices 4 --multiband 2"}) {
    simulate_scan(fmt::format("{} -o scan.h5", scan));
    ASSERT_EQ(mrirecon("scan.h5 -o own.nii"), 0) << said_;
    for (const char* maps : {"maps.nii.gz", "maps.cfl"}) {
      ASSERT_EQ(mrirecon(fmt::format("scan.h5 --pipeline coil-maps -o {}", maps)), 0) << said_;
      ASSERT_EQ(mrirecon(fmt::format("scan.h5 --coil-maps {} -o again.nii", maps)), 0) << said_;
      EXPECT_LT(relative_error(magnitudes("again.nii"), exact(magnitudes("own.nii"))), 1e-3) << scan << maps;
    }
    std::filesystem::remove(at("scan.h5"));
  }
}

TEST_F(CoilsTest, CoilImagesHaveTheRootSumOfSquaresOfDirect) {
  simulate_scan("--acceleration 1 --slices 2 -o scan.h5");
  ASSERT_EQ(mrirecon("scan.h5 -o direct.nii"), 0) << said_;
  ASSERT_EQ(mrirecon("scan.h5 --pipeline coil-images -o coils.nii"), 0) << said_;
  const std::vector<Complex> direct = magnitudes("direct.nii");
  const std::vector<Complex> coils = magnitudes("coils.nii");
  ASSERT_EQ(coils.size(), 4 * direct.size());
  ExactVector combined(direct.size());
  for (std::size_t i = 0; i < coils.size(); ++i) combined[i % direct.size()] += power(coils[i]);
  for (Exact& sum : combined) sum = std::sqrt(sum);
  EXPECT_LT(relative_error(direct, combined), 5e-3);
  expect_refusal("scan.h5 --pipeline coil-images --virtual-coils 2", "own channels");
}

}  // namespace
}  // namespace mrirecon::test
