// A damaged file costs its own run, quickly, and nothing else.

#include <random>

#include "io/files.hpp"
#include "support/described_scan.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;
using DamageTest = DescribedScanTest;

TEST_F(DamageTest, NoFlippedBitInAnHdf5FileEndsABatch) {
  save("last.h5", *simulate({.matrix = {4, 4, 1}, .coils = 1, .acceleration = 1, .snr = 0}).scan);
  const std::string sound = contents("last.h5");
  // HDF5 describes the records' type around the names of their members.
  const std::size_t description = sound.find("scan_counter");
  ASSERT_NE(description, std::string::npos);
  std::mt19937 random(1);
  for (int number = 0; number < 200; ++number) {
    std::string bytes = sound;
    char& byte = bytes[(number % 2 == 0 ? random() : description + random() % 2000 - 300) % bytes.size()];
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    write_file(at(fmt::format("flipped{}.h5", number)), bytes);
  }
  EXPECT_EQ(mrirecon("-q flipped*.h5 last.h5 --threads 1 -o out/{}.nii"), 1) << said_;
  EXPECT_TRUE(exists(at("out/last.nii")));
}

TEST_F(DamageTest, AMatrixThatTheSamplesCannotFillIsRefused) {
  const Simulation simulation = small_scan();
  EncodingSpace& space = simulation.scan->header.encodings.front();
  space.recon.matrix = {4096, 8192, 1};
  save("scan.h5", *simulation.scan);
  expect_refusal("scan.h5", "too large for the");
  space.recon.matrix = {64, 48, 1};
  save("scan.h5", *simulation.scan);
  succeed("scan.h5");
}

TEST_F(DamageTest, AStreamThatBreaksOffGivesItsWholeRepetitions) {
  save("whole.mrd", *small_scan({.repetitions = 3, .noise_scan = false}).scan);
  succeed("whole.mrd -o whole.nii");
  const std::string bytes = contents("whole.mrd");
  for (const int kept : {1, 2, 3}) {
    write_file(at("cut.mrd"), bytes.substr(0, kept == 3 ? bytes.size() - 2 : bytes.size() * (2 * kept + 1) / 6));
    succeed("cut.mrd -o cut.nii");
    EXPECT_THAT(said_, HasSubstr(fmt::format("{} whole repetitions", kept)));
    std::vector<float> expected = NiftiFile(at("whole.nii")).values();
    expected.resize(std::size_t{16} * 12 * kept);
    EXPECT_THAT(NiftiFile(at("cut.nii")).values(), testing::Pointwise(testing::FloatNear(1e-5F), expected));
  }
}

TEST_F(DamageTest, ASampleThatIsNotFiniteIsNamedByItsCounters) {
  const Simulation simulation = small_scan({.repetitions = 3});
  simulation.scan->samples.back()[3].im = NAN;
  save("scan.h5", *simulation.scan);
  expect_refusal("scan.h5", "line 11 of partition 0 in slice 0, contrast 0, phase 0, repetition 2");
}

}  // namespace
}  // namespace mrirecon::test
