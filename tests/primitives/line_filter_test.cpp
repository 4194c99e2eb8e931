#include "primitives/line_filter/line_filter.hpp"

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

using LineFilterTest = OnDevice;
ON_EVERY_DEVICE(Primitives, LineFilterTest);

TEST_P(LineFilterTest, MatchesTheDefinitionOnRandomSizes) {
  Random random(7);
  for (int trial = 0; trial < 25; ++trial) {
    const Index width = trial == 0 ? 1 : random.integer(5, 150);
    const Index channels = random.integer(1, 19);
    const Index taps = trial == 0 ? 1 : random.integer(1, 5);
    const Index acquired = random.integer(1, 9);
    Index lines = acquired;
    std::vector<LineFilter::Group> groups(random.integer(0, 3));
    for (LineFilter::Group& group : groups) {
      const Index each = random.integer(1, 6);
      group.weights = random.complexes(channels * each * channels * taps);
      for (Index n = random.integer(1, 4); n > 0; --n) {
        group.targets.push_back(static_cast<std::int32_t>(lines++));
        for (Index s = 0; s < each; ++s)
          group.sources.push_back(static_cast<std::int32_t>(random.integer(0, acquired - 1)));
      }
    }
    const std::vector<Complex> before = random.complexes(channels * lines * width);
    ExactVector expected = exact(before);
    for (const LineFilter::Group& group : groups) {
      const ExactVector weights = exact(group.weights);
      const Index terms = std::ssize(weights) / channels;
      for (Index i = 0; i < channels * std::ssize(group.targets) * width; ++i) {
        const Shape at = position_in({width, std::ssize(group.targets), channels}, i);
        Exact sum = 0;
        for (Index term = 0; term < terms; ++term) {
          const Shape of = position_in({taps, channels, group.sources_each()}, term);
          const Index line = group.sources[at.y * group.sources_each() + of.z];
          sum += weights[at.z * terms + term] *
                 expected[(of.y * lines + line) * width + (at.x + of.x - taps / 2 + width) % width];
        }
        expected[(at.z * lines + group.targets[at.y]) * width + at.x] = sum;
      }
    }
    auto array = to_device(device(), before);
    plan_line_filter(device(), {width, lines, channels, taps, groups})->apply(array.data());
    EXPECT_LT(relative_error(array.to_host(), expected), 1e-6) << trial;
  }
}

}  // namespace
}  // namespace mrirecon::test
