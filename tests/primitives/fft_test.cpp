#include "primitives/fft/fft.hpp"

#include <future>

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

using FftTest = OnDevice;
ON_EVERY_DEVICE(Primitives, FftTest);

TEST_P(FftTest, MatchesTheDirectSumAlongAnyAxes) {
  Random random(1);
  for (int mask = 0; mask < 16; ++mask) {
    Fft::Spec spec;
    Index size = 1;
    for (int axis = 0; axis < 4; ++axis) {
      spec.push_back({random.integer(1, axis == mask % 4 ? 37 : 7), (mask >> axis & 1) != 0});
      size *= spec.back().size;
    }
    const auto fft = plan_fft(device(), spec);
    for (const Direction direction : {Direction::forward, Direction::inverse}) {
      const auto input = random.complexes(size);
      ExactVector expected = exact(input);
      Index inner = 1;
      for (const Fft::Axis& axis : spec) {
        if (axis.transformed) direct_dft(expected, inner, axis.size, static_cast<int>(direction));
        inner *= axis.size;
      }
      auto data = to_device(device(), input);
      fft->execute(data.data(), direction);
      EXPECT_LT(relative_error(data.to_host(), expected), 1e-6) << "axes " << mask;
    }
  }
}

TEST_P(FftTest, SiblingsPlanAndTransformSideBySide) {
  Random random(2);
  for (const Index height : {104, 90, 52, 77}) {
    const Index width = 26;
    const Index count = 3;
    const auto input = random.complexes(width * height * count);
    ExactVector expected = exact(input);
    direct_dft(expected, 1, width, static_cast<int>(Direction::forward));
    direct_dft(expected, width, height, static_cast<int>(Direction::forward));
    const auto transform = [&] {
      const auto sibling = device().open_sibling();
      auto data = to_device(*sibling, input);
      plan_fft(*sibling, volume_transform({width, height, 1}, count))->execute(data.data(), Direction::forward);
      return relative_error(data.to_host(), expected);
    };
    std::array<std::future<double>, 8> errors;
    for (auto& error : errors) error = std::async(std::launch::async, transform);
    for (auto& error : errors) EXPECT_LT(error.get(), 1e-6) << height << " rows";
  }
}

}  // namespace
}  // namespace mrirecon::test
