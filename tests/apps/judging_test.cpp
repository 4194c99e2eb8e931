#include <nlohmann/json.hpp>

#include "support/command.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

/// What lets a person judge a run. tests/formats holds these against a browser and against NumPy.
class JudgingTest : public CommandTest {
 protected:
  double error_of(const std::string& images) {
    EXPECT_EQ(mrirecon("compare " + images + " --report figures.json"), 0) << said_;
    return nlohmann::json::parse(contents("figures.json")).at("error");
  }
};

TEST_F(JudgingTest, EveryKindOfRunGivesAPageThatALaterRunMayReplace) {
  for (const auto& run : {std::pair("--slices 3", "--complex"),
                          {"--trajectory radial --repetitions 2", "--pipeline realtime"},
                          {"--acceleration 1 --te 5,15,30 --decay", "--pipeline t2"},
                          {"--trajectory epi --acceleration 1 --slices 4 --multiband 2", ""}}) {
    simulate_scan(fmt::format("{} -o scan.h5", run.first));
    ASSERT_EQ(mrirecon(fmt::format("scan.h5 {} -o image.nii --report run.html", run.second)), 0) << said_;
    EXPECT_THAT(contents("run.html"), testing::AllOf(HasSubstr("id=\"sampling\""), HasSubstr("data:image/png")));
  }
}

TEST_F(JudgingTest, OneImageIsTheSameInEveryFormat) {
  simulate_scan("--slices 3 --repetitions 2 --tilt 20 -o scan.h5");
  for (const char* words :
       {"-o a.nii", "-o b.nrrd", "--complex -o c.nrrd", "--complex -o d.cfl", "--complex -o e.nii.gz"})
    ASSERT_EQ(mrirecon(std::string("scan.h5 ") + words), 0) << said_;
  for (const char* other : {"b.nrrd", "c.nrrd", "d.cfl", "e.nii.gz"})
    EXPECT_LT(error_of(std::string(other) + " a.nii"), 1e-4) << other;
  EXPECT_NEAR(error_of("a.nii scan_truth.nii.gz"), 0.02, 0.0199);
}

TEST_F(JudgingTest, AVolumeWithACentreIsSolvedAsByPlainTransforms) {
  ASSERT_EQ(
      mrirecon("simulate --matrix 20x32x24 --coils 8 --acceleration 2 --calibration 12 --repetitions 2 -o scan.h5"), 0)
      << said_;
  const std::string words = "scan.h5 --lambda 0.01 --tolerance 1e-6 --iterations 200 ";
  ASSERT_EQ(mrirecon(words + "-o folded.nii"), 0) << said_;
  ASSERT_EQ(mrirecon(words + "--fourier nufft -o plain.nii"), 0) << said_;
  EXPECT_LT(error_of("folded.nii plain.nii"), 1e-4);
}

}  // namespace
}  // namespace mrirecon::test
