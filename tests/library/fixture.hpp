#pragma once

#include <gmock/gmock.h>

#include "mrirecon/mrirecon.hpp"
#include "support/folder.hpp"

namespace mrirecon::test {

/// Runs on the CPU and on the GPU, as those on `OnDevice` do.
class LibraryTest : public InFolder, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    try {
      fft({1}, on_device());
    } catch (const Error& error) {
      ASSERT_EQ(std::getenv("MRIRECON_REQUIRE_GPU"), nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  static Options on_device() { return Options().set("device", GetParam()); }

  static std::filesystem::path built(const char* name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  }

  void shell(const std::string& text) {
    ASSERT_EQ(std::system(("cd '" + at("").string() + "' && " + text).c_str()), 0) << text;
  }

  void command(const std::string& words) { shell("'" + built("mrirecon").string() + "' " + words); }

  std::filesystem::path simulate(const std::string& words = "") {
    command("simulate -q --matrix 40x48 --coils 4 --snr 1000 -o scan.h5 " + words);
    return at("scan.h5");
  }
};

template <class Range, class Reference>
double relative_error(const Range& values, const Reference& reference) {
  EXPECT_EQ(values.size(), reference.size());
  double wrong = 0;
  double whole = 0;
  for (std::size_t i = 0; i < std::min(values.size(), reference.size()); ++i) {
    wrong += std::norm(std::complex<double>(values[i]) - std::complex<double>(reference[i]));
    whole += std::norm(std::complex<double>(reference[i]));
  }
  return std::sqrt(wrong / whole);
}

template <class Work>
void expect_refusal(const Work& work, const std::string& cause) {
  EXPECT_THAT(work, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
}

}  // namespace mrirecon::test

#define ON_EVERY_DEVICE(suite)                                             \
  INSTANTIATE_TEST_SUITE_P(Library, suite, testing::Values("cpu", "cuda"), \
                           [](const auto& device) { return device.param; })
