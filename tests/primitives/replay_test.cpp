#include "primitives/replay/replay.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "support/on_device.hpp"

namespace mrirecon::test {
namespace {

using ReplayTest = OnDevice;
ON_EVERY_DEVICE(Primitives, ReplayTest);

TEST_P(ReplayTest, RunsOnlyWhenToldAndOnWhatTheArraysThenHold) {
  auto values = to_device(device(), std::vector<Complex>(3, {1, -1}));
  auto gains = to_device(device(), std::vector<float>{2, 3, 5});
  const auto replay = plan_replay(device(), {[&] {
                                    for_each(device(), 3, 1, vector::Weigh{values.data(), gains.data()});
                                  }});
  EXPECT_EQ(values.to_host()[2].re, 1);
  replay->run();
  const std::vector<float> others{7, 7, 7};
  device().copy(gains.data(), others.data(), gains.bytes());
  replay->run();
  EXPECT_EQ(values.to_host()[2].im, -35);
}

}  // namespace
}  // namespace mrirecon::test
