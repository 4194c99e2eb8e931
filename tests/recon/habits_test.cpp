// Each converter's habit, and each header that disagrees with its data, must give the image of the clean scan.

#include <gmock/gmock.h>

#include "support/synthetic.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class HabitTest : public testing::Test {
 protected:
  double error(const Options& options = {}) { return error_against_truth(simulation_, options); }

  Simulation simulation_ = simulate({.matrix = {32, 40, 1}, .coils = 3, .acceleration = 1, .snr = 0});
  MemorySource& scan_ = *simulation_.scan;
  EncodingSpace& space_ = scan_.header.encodings[0];
};

TEST_F(HabitTest, GeChopsLinesAndAppendsEchoes) {
  scan_.header.vendor = "ge medical systems";
  scan_.header.user_parameters["ChopY"] = "0";
  for (int echo = 0; echo < 3; ++echo) {
    scan_.append(AcquisitionHeader(scan_.index[20]), {}, scan_.samples[20]);
    scan_.index.back().counters.line = 40 + echo;
  }
  edit(scan_, [](auto& readout, auto& /*trajectory*/, auto& samples) {
    multiply_samples(samples, {readout.counters.line % 2 == 1 ? -1.0F : 1.0F, 0});
  });
  EXPECT_LT(error(), 1e-3);
  EXPECT_EQ(noted<std::string>(run(scan_), "habits"), "ge");
  scan_.header.vendor = "large bore systems";
  EXPECT_GT(error(), 0.2);
}

TEST_F(HabitTest, APhilipsHalfScanIsCentredByItsSignalAndALowResolutionIsNot) {
  scan_.header.vendor = "philips";
  const auto skip_lines = [&](int first, int last) {
    remove_readouts(scan_, [&](const AcquisitionHeader& readout) {
      return readout.counters.line < first || readout.counters.line > last;
    });
    for (AcquisitionHeader& readout : scan_.index) readout.counters.line -= first;
    space_.centre_line = (last - first) / 2;
  };
  skip_lines(12, 39);
  EXPECT_EQ(noted<Index>(run(scan_), "centre_line"), 8);
  skip_lines(0, 16);
  EXPECT_EQ(noted<Index>(run(scan_), "centre_line"), 8);
}

TEST_F(HabitTest, BrukersSliceIsNotAsThickAsItIsWide) {
  scan_.header.vendor = "bruker";
  space_.encoded.fov_mm.z = space_.recon.fov_mm.z = space_.encoded.fov_mm.x;
  const Result result = run(scan_);
  EXPECT_EQ(result.job.layout.grid.voxel_mm.z, 1);
  EXPECT_TRUE(result.warned("bruker"));
  EXPECT_FALSE(result.job.layout.is_oriented);
}

TEST_F(HabitTest, ABlankedVendorIsToldFromOtherSignsOrElseTheOrientationIsUnknown) {
  const auto blank = [&] {
    scan_.header.vendor = "";
    scan_.header.details = {{"systemVendor", ""}};
  };
  blank();
  EXPECT_TRUE(run(scan_).warned("orientation"));
  EXPECT_FALSE(run(scan_).job.layout.is_oriented);
  const Result told = run(scan_, {.reading = {.k_sign = -1}});
  EXPECT_FALSE(told.warned("orientation"));
  EXPECT_TRUE(told.job.layout.is_oriented);
  for (auto& samples : scan_.samples)
    std::ranges::transform(samples, samples.begin(), [](Complex value) { return conj(value); });
  scan_.header.details["systemModel"] = "Prisma_fit";
  EXPECT_LT(error(), 1e-3);
  blank();
  for (AcquisitionHeader& readout : scan_.index) readout.counters.user[5] = 20;
  EXPECT_LT(error(), 1e-3);
}

TEST_F(HabitTest, AnAsymmetricEchoMayBeOversampledUnderAHeaderThatIsNot) {
  for (AcquisitionHeader& readout : scan_.index) readout.discard_pre = 14;
  const std::vector<Complex> expected = run(scan_).images;
  space_.encoded = space_.recon;
  EXPECT_LT(relative_error(run(scan_).images, exact(expected)), 1e-5);
  space_.encoded.matrix.x = 42;
  EXPECT_THAT(refusal([&] { run(scan_); }), HasSubstr("--readout-oversampling"));
}

TEST_F(HabitTest, AMatrixThatIsDoubledInTheSameFieldOfViewIsTestedAgainstTheData) {
  space_.encoded.fov_mm.x = space_.recon.fov_mm.x;
  EXPECT_LT(error(), 1e-3);
  // Here the header is right: the object spans the 64 samples.
  const Simulation fine = simulate({.matrix = {64, 40, 1}, .coils = 3, .acceleration = 1, .snr = 0});
  edit(*fine.scan, [](auto& readout, auto& /*trajectory*/, auto& samples) {
    for (std::size_t i = 0; i < samples.size() / 2; ++i) samples[i] = samples[2 * i];
    samples.resize(samples.size() / 2);
    readout.centre_sample = (readout.samples /= 2) / 2;
  });
  EncodingSpace& space = fine.scan->header.encodings[0];
  space.encoded = space.recon;
  space.recon.matrix.x = 32;
  EXPECT_THAT(refusal([&] { run(*fine.scan); }), HasSubstr("--readout-oversampling"));
  EXPECT_EQ(run(*fine.scan, {.reading = {.readout_oversampling = 1}}).job.layout.grid.transform.x, 32);
}

TEST(StoredTrajectories, MayShareOneScaleAmongOblongVoxels) {
  const Simulation simulation =
      simulate({.trajectory = TrajectoryKind::radial, .matrix = {32, 32, 1}, .coils = 2, .acceleration = 1, .snr = 0});
  // The default penalty would follow the voxels' new shape.
  const Options plain{.regularizers = {{"l2"}}};
  const std::vector<Complex> expected = run(*simulation.scan, plain).images;
  EncodingSpace& space = simulation.scan->header.encodings[0];
  space.encoded.fov_mm.y = space.recon.fov_mm.y *= 2;
  for (std::vector<float>& trajectory : simulation.scan->trajectories) {
    for (std::size_t i = 1; i < trajectory.size(); i += 2) trajectory[i] /= 2;
  }
  const Result result = run(*simulation.scan, plain);
  EXPECT_EQ(result.choice("trajectory_units"), "cycles/finest-voxel");
  EXPECT_LT(relative_error(result.images, exact(expected)), 1e-3);
}

TEST_F(HabitTest, ATrajectoryWithoutKxTakesItFromTheSamples) {
  space_.trajectory = "other";
  edit(scan_, [](auto& readout, auto& trajectory, auto& /*samples*/) {
    readout.trajectory_columns = 2;
    for (int i = 0; i < readout.samples; ++i)
      trajectory.insert(trajectory.end(), {0, static_cast<float>(readout.counters.line - 20) / 40});
  });
  EXPECT_LT(error({.lambda = 0}), 0.01);
}

}  // namespace
}  // namespace mrirecon::test
