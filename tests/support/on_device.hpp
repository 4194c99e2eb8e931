#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "primitives/core/buffer.hpp"
#include "primitives/core/complex.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon::test {

/// A test that runs on the CPU and on the GPU. Without a GPU the latter is skipped, or fails if the environment
/// variable MRIRECON_REQUIRE_GPU is set.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      device_ = GetParam() == "cpu" ? open_cpu() : open_cuda(0);
    } catch (const Error& error) {
      ASSERT_EQ(std::getenv("MRIRECON_REQUIRE_GPU"), nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  Device& device() { return *device_; }

  /// An output array full of NaN, so that an element left unwritten fails any comparison.
  Buffer<Complex> poisoned(Index size) { return to_device(device(), std::vector<Complex>(size, {NAN, NAN})); }

  /// Runs `check` with the selector's choice, then with each variant that its last plan could have used.
  template <class Check>
  void for_every_variant(const std::string& primitive, const Check& check) {
    Choices& choices = device().choices();
    check();
    for (const std::string& variant : std::vector(choices.offered.at(primitive))) {
      SCOPED_TRACE(variant);
      choices.forced[primitive] = variant;
      check();
    }
    choices.forced.erase(primitive);
  }

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace mrirecon::test

#define ON_EVERY_DEVICE(group, suite)                                    \
  INSTANTIATE_TEST_SUITE_P(group, suite, testing::Values("cpu", "cuda"), \
                           [](const auto& device) { return device.param; })
