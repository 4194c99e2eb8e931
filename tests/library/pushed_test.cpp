#include <ismrmrd/dataset.h>

#include <cstring>
#include <future>

#include "library/fixture.hpp"

namespace mrirecon::test {
namespace {

class PushedTest : public LibraryTest {
 protected:
  void load(const std::string& words) {
    ISMRMRD::Dataset file(simulate(words).c_str(), "dataset", false);
    file.readHeader(xml_);
    readouts_.resize(file.getNumberOfAcquisitions());
    for (std::uint32_t i = 0; i < readouts_.size(); ++i) file.readAcquisition(i, readouts_[i]);
  }

  static auto header_of(const ISMRMRD::Acquisition& readout) { return std::as_bytes(std::span(&readout.getHead(), 1)); }

  void push_all(Reconstructor& reconstructor) {
    for (const ISMRMRD::Acquisition& readout : readouts_) {
      reconstructor.push(header_of(readout), {readout.getDataPtr(), readout.getNumberOfDataElements()},
                         {readout.getTrajPtr(), readout.getNumberOfTrajElements()});
    }
  }

  Reconstructor collecting(const Options& options) {
    images_.clear();
    return {xml_, options, [this](const Image& image) { images_.push_back(image); }};
  }

  std::string xml_;
  std::vector<ISMRMRD::Acquisition> readouts_;
  std::vector<Image> images_;
};
ON_EVERY_DEVICE(PushedTest);

TEST_P(PushedTest, GivesTheFilesImagesWhileAcquisitionsStillArrive) {
  load("--slices 2 --repetitions 3 --acceleration 1");
  const Image whole = reconstruct(at("scan.h5"), on_device()).images().front();
  Reconstructor reconstructor = collecting(on_device());
  push_all(reconstructor);
  EXPECT_GE(images_.size(), 4);
  EXPECT_THAT(reconstructor.finish().report(), testing::HasSubstr("direct"));
  ASSERT_EQ(images_.size(), 6);
  for (const Image& image : images_) {
    const int slice = image.counter(Counter::slice);
    const int frame = image.counter(Counter::repetition);
    const std::size_t size = image.values().size();
    EXPECT_LT(relative_error(image.values(), whole.values().subspan((2 * frame + slice) * size, size)), 1e-5);
    ISMRMRD::ISMRMRD_ImageHeader header;
    std::memcpy(&header, image.mrd_header().data(), sizeof header);
    EXPECT_EQ(int{header.repetition}, frame);
    for (int row = 0; row < 3; ++row) {
      const auto place = whole.voxel_to_lps()[row];
      EXPECT_NEAR(image.voxel_to_lps()[row][3], place[3] + slice * place[2], 1e-3);
      EXPECT_NEAR(float{header.position[row]}, place[3] + 20 * place[0] + 24 * place[1] + slice * place[2], 1e-3);
    }
  }
  expect_refusal([&] { reconstructor.finish(); }, "has finished");
}

TEST_P(PushedTest, TheLastImageOfAnAbortedScanComesWithItsWarning) {
  load("--repetitions 2");
  readouts_.resize(readouts_.size() - 8);
  std::vector<std::vector<std::string>> warnings;
  Reconstructor reconstructor(xml_, on_device(), [&](const Image&) { warnings.push_back(reconstructor.warnings()); });
  push_all(reconstructor);
  reconstructor.finish();
  EXPECT_THAT(warnings, testing::ElementsAre(testing::IsEmpty(), testing::Contains(testing::HasSubstr("cut short"))));
}

TEST_P(PushedTest, EachKindOfMapIsASeriesOfItsOwn) {
  load("--te 10,30,60 --decay --slices 2");
  Reconstructor reconstructor = collecting(on_device().set("pipeline", "t2"));
  push_all(reconstructor);
  reconstructor.finish();
  std::set<std::pair<int, int>> numbers;
  for (const Image& image : images_) {
    ISMRMRD::ISMRMRD_ImageHeader header;
    std::memcpy(&header, image.mrd_header().data(), sizeof header);
    EXPECT_EQ(header.image_series_index == 0, image.name().empty());
    numbers.emplace(int{header.image_series_index}, int{header.image_index});
  }
  EXPECT_EQ(numbers.size(), 8);
}

TEST_P(PushedTest, TheHostMayHaveTheFileOpen) {
  const ISMRMRD::Dataset open(simulate().c_str(), "dataset", false);
  EXPECT_EQ(reconstruct(at("scan.h5"), on_device()).images().size(), 1);
}

TEST_P(PushedTest, TakesSideFilesAndRealTime) {
  load("--trajectory radial --slices 2 --repetitions 2 --write-coil-maps");
  const Options with_maps = on_device().set("coil-maps", at("scan_maps.nii")).set("complex");
  const Image whole = reconstruct(at("scan.h5"), with_maps).images().front();
  Reconstructor reconstructor = collecting(with_maps);
  push_all(reconstructor);
  reconstructor.finish();
  ASSERT_EQ(images_.size(), 4);
  EXPECT_LT(relative_error(images_.back().complex_values(), whole.complex_values().last(std::size_t{40} * 48)), 1e-4);

  reconstructor = collecting(on_device().set("pipeline", "realtime").set("window", 2));
  push_all(reconstructor);
  EXPECT_THAT(reconstructor.finish().report(), testing::HasSubstr("realtime"));
  EXPECT_EQ(images_.size(), 4);
  reconstructor = collecting(Options(with_maps).set("pipeline", "realtime"));
  expect_refusal([&] { push_all(reconstructor), reconstructor.finish(); }, "take no coil maps");
}

TEST_P(PushedTest, RefusesBadArgumentsAndGoesOn) {
  load("");
  expect_refusal([&] { Reconstructor("<html>", on_device(), [](const Image&) {}); }, "XML");
  expect_refusal([&] { Reconstructor(xml_, on_device(), {}); }, "callback");
  expect_refusal([&] { collecting(on_device().set("group", "a")); }, "no option named group");
  expect_refusal([&] { collecting(on_device()).finish(); }, "no imaging readouts");
  Reconstructor reconstructor = collecting(on_device());
  const std::vector<Complex> few(3);
  expect_refusal([&] { reconstructor.push(header_of(readouts_[0]).first(100), few); }, "340 bytes");
  expect_refusal([&] { reconstructor.push(header_of(readouts_[0]), few); }, "has 3 values");
  push_all(reconstructor);
  reconstructor.finish();
  EXPECT_EQ(images_.size(), 1);
}

TEST_P(PushedTest, AnotherThreadMayCancelButNotPush) {
  load("--trajectory radial");
  std::promise<void> working;
  std::promise<void> told;
  bool is_first = true;
  Reconstructor reconstructor(
      xml_, on_device().set("wait"), [](const Image&) { ADD_FAILURE(); },
      [&](double) {
        if (std::exchange(is_first, false)) {
          working.set_value();
          told.get_future().wait();
        }
        return true;
      });
  push_all(reconstructor);
  auto finishing = std::async(std::launch::async, [&] { reconstructor.finish(); });
  working.get_future().wait();
  expect_refusal([&] { push_all(reconstructor); }, "at work");
  reconstructor.cancel();
  told.set_value();
  EXPECT_THROW(finishing.get(), Cancelled);
  EXPECT_THROW(push_all(reconstructor), Cancelled);
}

TEST_P(PushedTest, WhatACallbackThrowsComesBackAsItIs) {
  load("");
  Reconstructor reconstructor(xml_, on_device().set("wait"), [](const Image&) { throw std::domain_error("mine"); });
  push_all(reconstructor);
  EXPECT_THROW(reconstructor.finish(), std::domain_error);
  expect_refusal([&] { push_all(reconstructor); }, "failed");
}

}  // namespace
}  // namespace mrirecon::test
