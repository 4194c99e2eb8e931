#include "io/images/itk.hpp"
// The line above must come first.
#include <gmock/gmock.h>
#include <ismrmrd/dataset.h>
#include <itkNrrdImageIO.h>
#include <omp.h>

#include "io/cfl/cfl.hpp"
#include "io/images/image_files.hpp"
#include "io/images/montage.hpp"
#include "io/images/nifti.hpp"
#include "io/images/placed_image.hpp"
#include "io/output_file.hpp"
#include "support/folder.hpp"
#include "support/nifti_file.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class ImagesTest : public InFolder {
 protected:
  /// Three slices of 6 x 5 voxels, 40 x 40 x 5 mm, twice.
  void scan(const Triple<Triple<float>>& directions, bool is_complex = false) {
    simulation_ = simulate({.matrix = {6, 5, 1},
                            .coils = 1,
                            .acceleration = 1,
                            .slices = 3,
                            .repetitions = 2,
                            .snr = 0,
                            .position_mm = {11, -22, 33},
                            .directions = directions});
    layout_ = survey_scan(*simulation_.scan, {}, journal_);
    series_ = {"", "numbers", is_complex ? Values::complex : Values::magnitude, "", layout_.frames};
  }

  /// Each voxel holds its own number.
  static void number(const std::function<void(Index, Index, std::span<const Complex>)>& set) {
    for (int image = 5; image >= 0; --image) {
      std::vector<Complex> values(30);
      for (int i = 0; i < 30; ++i) values[i] = {0, static_cast<float>(30 * image + i)};
      set(image % 3, image / 3, values);
    }
  }

  void write(const std::string& name) {
    Outputs outputs({});
    ImageFiles files(outputs, at(name), *simulation_.scan, layout_, {&series_, 1}, journal_);
    number(std::bind_front(&ImageFiles::set, &files, 0));
    files.write();
    outputs.commit();
  }

  void write(const std::string& name, const Triple<Triple<float>>& directions, bool is_complex = false) {
    scan(directions, is_complex);
    write(name);
  }

  static constexpr Triple<Triple<float>> axial{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  static constexpr Triple<Triple<float>> left_handed{{0.6F, 0.8F, 0}, {0.64F, -0.48F, 0.6F}, {-0.48F, 0.36F, 0.8F}};
  static constexpr Triple<Triple<float>> sagittal{{0, 0, 1}, {0, -1, 0}, {1, 0, 0}};
  Simulation simulation_;
  ScanLayout layout_;
  Series series_;
  Journal journal_;
};

TEST_F(ImagesTest, NiftiVoxelsLieWhereTheReadoutsSay) {
  for (const auto& along : {axial, left_handed, sagittal}) {
    write("out.nii.gz", along);
    const NiftiFile file(at("out.nii.gz"));
    EXPECT_EQ(file.extents(), (std::vector{6, 5, 3, 2}));
    EXPECT_EQ(file.data_type(), 16);
    EXPECT_EQ(file.values().at(157), 157);
    const Triple<double> ras = file.position({5, 0, 2});
    for (int axis = 0; axis < 3; ++axis) {
      const double lps = Vector{11, -22, 33}[axis] + 80 * along.x[axis] - 80 * along.y[axis] + 5 * along.z[axis];
      EXPECT_NEAR(ras[axis], axis < 2 ? -lps : lps, 1e-3);
    }
  }
  EXPECT_THAT(contents("out.json"), HasSubstr("\"repetition\": 1"));
}

TEST_F(ImagesTest, APlainNiftiHoldsWhatACompressedOneDoesAndIsAsOpenToOthers) {
  write("plain.nii", sagittal);
  write("packed.nii.gz", sagittal);
  EXPECT_EQ(file_size(at("plain.nii")), 352 + 180 * sizeof(float));
  EXPECT_EQ(NiftiFile(at("plain.nii")).values(), NiftiFile(at("packed.nii.gz")).values());
  EXPECT_EQ(NiftiFile(at("plain.nii")).position({5, 0, 2}), NiftiFile(at("packed.nii.gz")).position({5, 0, 2}));
  EXPECT_EQ(status(at("plain.nii")).permissions(), status(at("packed.nii.gz")).permissions());
}

TEST_F(ImagesTest, ACompressedFileIsOneGzipStreamWhateverTheThreads) {
  std::vector<float> values = Random(1).reals(500'001, -1, 1);
  std::fill_n(values.begin() + 60'000, 100'000, 0.0F);
  const int usual_threads = omp_get_max_threads();
  for (const std::size_t size : {std::size_t{0}, std::size_t{1} << 19, values.size() * sizeof(float)}) {
    const std::string_view bytes = bytes_of(values).substr(0, size);
    for (const int threads : {1, 3}) {
      omp_set_num_threads(threads);
      OutputFile file(at(fmt::format("{}.gz", threads)));
      const std::size_t step = threads == 1 ? 70'001 : size;
      for (std::size_t first = 0; first < size; first += step) file.write(bytes.substr(first, step));
      file.close();
    }
    omp_set_num_threads(usual_threads);
    std::string packed = contents("1.gz");
    EXPECT_TRUE(packed == contents("3.gz")) << size;

    // Inflating checks the trailer too.
    std::string unpacked(size + 1, '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = reinterpret_cast<Bytef*>(unpacked.data()),
                    .avail_out = static_cast<uInt>(unpacked.size())};
    ASSERT_EQ(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
    EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END) << size;
    EXPECT_EQ(stream.avail_in, 0) << size;
    EXPECT_TRUE(unpacked.substr(0, stream.total_out) == bytes) << size;
    inflateEnd(&stream);
  }
}

TEST_F(ImagesTest, ComplexNiftiAndCflKeepThePhase) {
  write("out.nii", left_handed, true);
  EXPECT_EQ(NiftiFile(at("out.nii")).data_type(), 32);
  EXPECT_EQ(NiftiFile(at("out.nii")).values().at(2 * 157 + 1), 157);
  const SuppliedMaps maps = read_nifti_maps(at("out.nii"));
  EXPECT_EQ(maps.volumes.values.at(157).im, 157);
  EXPECT_LT(distance(maps.geometry.value().centre_mm, {11, -22, 33}), 1e-3);
  write("out.cfl");
  EXPECT_EQ(contents("out.hdr"), "# Dimensions\n6 5 3 1 1 1 1 1 1 1 2 1 1 1 1 1\n# Creator\nmrirecon\n");
  EXPECT_EQ(exact(cfl::read(at("out")).values), exact(maps.volumes.values));
}

TEST_F(ImagesTest, TruncatedOrRealMapsAreRefused) {
  for (const char* name : {"maps.nii", "maps.nii.gz", "maps.cfl"}) {
    write(name, axial, true);
    resize_file(at(name), file_size(at(name)) - 16);
    EXPECT_THAT(
        refusal([&] { cfl::names_array(at(name)) ? void(cfl::read(at(name))) : void(read_nifti_maps(at(name))); }),
        HasSubstr("truncated"));
  }
  write("real.nii", axial);
  EXPECT_THAT(refusal([&] { read_nifti_maps(at("real.nii")); }), HasSubstr("complex"));
}

TEST_F(ImagesTest, APlacedImageIsResampledThroughItsGeometry) {
  // Linear interpolation is exact for a ramp.
  const auto ramp_on = [](const Geometry& grid) {
    std::vector<float> values(voxels(grid.matrix));
    for (Index i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<float>(dot(grid.position_of(position_in(grid.matrix, i)), {1, -2, 3}));
    return values;
  };
  const Geometry stored{{20, 21, 22},
                        {3, 4, 5},
                        {10, -20, 30},
                        {to_vector(left_handed.x), to_vector(left_handed.y), to_vector(left_handed.z)}};
  write_nifti(at("ramp.nii.gz"), stored, ramp_on(stored), false);
  const PlacedImage image = read_placed_image(at("ramp.nii.gz"), ImageUse::prior, true);
  Journal journal;
  Geometry wanted{{7, 6, 1}, {2, 2, 6}, {12, -18, 27}};
  EXPECT_THAT(image(wanted, wanted.matrix, journal), testing::Pointwise(testing::FloatNear(1e-3F), ramp_on(wanted)));
  EXPECT_TRUE(journal.warnings.empty());
  image({{60, 20, 1}, {2, 2, 2}, {10, -20, 30}}, {10, 10, 1}, journal);
  EXPECT_TRUE(journal.warnings.empty());
  image({{60, 20, 1}, {2, 2, 2}, {10, -20, 30}}, {60, 20, 1}, journal);
  EXPECT_TRUE(journal.warnings.contains("coverage"));
  wanted.centre_mm.x += 500;
  EXPECT_THAT(refusal([&] { image(wanted, wanted.matrix, journal); }), HasSubstr("covers only 0%"));
}

TEST_F(ImagesTest, APlacedImageGoesByItsSformIsAveragedOrIsTakenAsItIs) {
  const Geometry fine{{12, 1, 1}, {1, 1, 1}};
  const std::vector<float> values{0, 9, 0, 1, 1, 1, 2, 5, 2, 0, 0, 0};
  write_nifti(at("p.nii"), fine, values, false);
  const auto patch = [&](std::size_t offset, auto value) {
    std::string bytes = contents("p.nii");
    std::memcpy(bytes.data() + offset, &value, sizeof value);
    write_file(at("p.nii"), bytes);
  };
  Journal journal;
  const Geometry coarse{{4, 1, 1}, {3, 1, 1}, {1, 0, 0}};
  const auto near = [](const std::vector<float>& expected) {
    return testing::Pointwise(testing::FloatNear(1e-4F), expected);
  };
  EXPECT_THAT(read_placed_image(at("p.nii"), ImageUse::prior, true)(coarse, coarse.matrix, journal),
              near({3, 1, 3, 0}));
  // The sform's offset along x, from 6 to 9 mm to the right, with the code for "aligned".
  patch(292, 9.0F);
  patch(254, std::int16_t{2});
  EXPECT_THAT(read_placed_image(at("p.nii"), ImageUse::prior, true)(coarse, coarse.matrix, journal),
              near({1, 3, 0, 0}));
  EXPECT_EQ(read_placed_image(at("p.nii"), ImageUse::prior, false)(fine, fine.matrix, journal), values);
  patch(252, std::int32_t{0});
  EXPECT_THAT(refusal([&] { read_placed_image(at("p.nii"), ImageUse::prior, true)(coarse, coarse.matrix, journal); }),
              HasSubstr("no geometry"));
}

TEST_F(ImagesTest, AFieldMapIsContinuedIntoItsGaps) {
  const Geometry row{{5, 1, 1}, {1, 1, 1}};
  write_nifti(at("f.nii.gz"), row, std::vector<float>{NAN, NAN, 70, 0, INFINITY}, false);
  Journal journal;
  EXPECT_EQ(read_placed_image(at("f.nii.gz"), ImageUse::field_map, true)(row, row.matrix, journal),
            (std::vector<float>{70, 70, 70, 0, 0}));
  write_nifti(at("f.nii"), row, std::vector<float>(5, NAN), false);
  EXPECT_THAT(refusal([&] { read_placed_image(at("f.nii"), ImageUse::field_map, true); }),
              HasSubstr("no finite value"));
}

TEST_F(ImagesTest, LibismrmrdReadsTheImages) {
  write("out.h5", sagittal);
  ISMRMRD::Dataset dataset(at("out.h5").c_str(), "dataset", false);
  ASSERT_EQ(dataset.getNumberOfImages("image_0"), 6);
  ISMRMRD::Image<float> image;
  dataset.readImage("image_0", 5, image);
  EXPECT_EQ(image(1, 1), 157);
  EXPECT_EQ(image.getSlice(), 2);
  EXPECT_EQ(image.getRepetition(), 1);
  EXPECT_EQ(image.getPositionX(), 16);
  EXPECT_EQ(image.getPhaseDirectionY(), -1);
  EXPECT_EQ(image.getFieldOfViewY(), 200);
}

TEST_F(ImagesTest, TheMontageShowsASagittalSliceHeadUpAndFacingLeft) {
  // Read runs to the head and phase to the front, so the last voxel, which is the brightest, belongs top left.
  scan(sagittal);
  ImageSeries series(*simulation_.scan, layout_, series_, File::scratch(at("")));
  number(std::bind_front(&ImageSeries::set, &series));
  const Picture picture = make_montage(series);
  ASSERT_EQ(picture.width, 15);
  ASSERT_EQ(picture.height, 12);
  EXPECT_EQ(picture.pixels[6 * 15 + 10], 255);
  EXPECT_EQ(picture.pixels[5 * 15 + 4], 0);
}

TEST_F(ImagesTest, SlicesThatFormNoVolumeGoToSeparateFiles) {
  scan(axial);
  layout_.slices[1].geometry.directions = {{0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
  write("crossed.nii");
  EXPECT_EQ(listing(), (std::set<std::string>{"crossed.json", "crossed_1.json", "crossed_1.nii", "crossed_2.json",
                                              "crossed_2.nii"}));
  EXPECT_EQ(NiftiFile(at("crossed_1.nii")).extents(), (std::vector{6, 5, 2, 2}));
  EXPECT_EQ(NiftiFile(at("crossed_1.nii")).values().at(30), 60);
  EXPECT_NEAR(NiftiFile(at("crossed_1.nii")).position({3, 2, 1}).z, 38, 1e-3);
  EXPECT_EQ(NiftiFile(at("crossed_2.nii")).values().at(30), 120);
  scan(axial);
  layout_.slices[2].geometry.centre_mm.z += 3;
  write("uneven.nii");
  EXPECT_NEAR(NiftiFile(at("uneven_2.nii")).position({3, 2, 0}).z, 41, 1e-3);
  EXPECT_TRUE(journal_.warnings.contains("stacks"));
}

TEST(Stacks, SideBySideAreKeptApart) {
  std::vector<Geometry> slices(6);
  for (int i = 0; i < 6; ++i) slices[i] = {{4, 4, 1}, {1, 1, 1}, {i % 2 * 50.0, 0, std::floor(i / 2.0)}};
  const std::vector<Stack> stacks = split_into_stacks(slices);
  ASSERT_EQ(stacks.size(), 2);
  EXPECT_EQ(stacks[1].slices, (std::vector<Index>{1, 3, 5}));
}

TEST_F(ImagesTest, ItkReadsTheNrrd) {
  for (const bool is_complex : {false, true}) {
    scan(left_handed, is_complex);
    // ITK takes one axis that is not spatial.
    if (is_complex) series_.frames.pop_back();
    write("out.nrrd");
    const auto io = itk::NrrdImageIO::New();
    io->SetFileName(at("out.nrrd").string());
    io->ReadImageInformation();
    ASSERT_EQ(io->GetImageSizeInComponents(), 180);
    EXPECT_EQ(io->GetPixelType() == itk::IOPixelEnum::COMPLEX, is_complex);
    std::vector<float> values(180);
    io->Read(values.data());
    // Either way that axis comes first in memory.
    EXPECT_EQ(values[2 * 67 + 1], is_complex ? 67 : 157);
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(io->GetOrigin(axis), layout_.slices[0].geometry.position_of({0, 0, 0})[axis], 1e-3);
      EXPECT_NEAR(io->GetDirection(2)[axis] * io->GetSpacing(2), 5 * left_handed.z[axis], 1e-3);
    }
  }
}

TEST_F(ImagesTest, TheStreamHoldsTheHeaderTheImagesAndAClose) {
  write("out.mrd", sagittal);
  const std::string bytes = contents("out.mrd");
  const auto field = [&](std::size_t offset, auto value) {
    std::memcpy(&value, &bytes.at(offset), sizeof value);
    return value;
  };
  EXPECT_EQ(field(0, std::uint16_t{}), 3);
  std::size_t next = 6 + field(2, std::uint32_t{});
  for (int image = 0; image < 6; ++image) {
    ASSERT_EQ(field(next, std::uint16_t{}), 1022);
    EXPECT_EQ(field(next + 2 + 16, std::uint16_t{}), 6);
    EXPECT_EQ(field(next + 2 + 194, std::uint32_t{}), field(next + 200, std::uint64_t{}));
    next += 208 + field(next + 200, std::uint64_t{});
    EXPECT_EQ(field(next + 4, 0.0F), 30 * image + 1);
    next += 120;
  }
  EXPECT_EQ(bytes.substr(next), std::string("\4\0", 2));
}

TEST(LongestShown, IgnoresAirAndTimesWithoutEnd) {
  EXPECT_EQ(longest_shown(std::vector<float>{0, 0, 0, 0, 1e4, 50, 70, 0, 60, 80}), 210);
  EXPECT_EQ(longest_shown(std::vector<float>{0, 0}), 0);
}

}  // namespace
}  // namespace mrirecon::test
