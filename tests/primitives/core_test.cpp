#include <gmock/gmock.h>

#include <numeric>

#include "primitives/core/parallel.hpp"
#include "primitives/vector/channels.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

class CoreTest : public OnDevice {};
ON_EVERY_DEVICE(Primitives, CoreTest);

TEST_P(CoreTest, LargeCopiesArriveWholeAndInOrder) {
  // About the size from which a GPU's copies are staged, and past two of its buffers.
  for (const Index size : {(1 << 21) - 1, 1 << 21, (1 << 21) + 1, 7'000'003}) {
    std::vector<std::uint32_t> first(size);
    std::iota(first.begin(), first.end(), 1);
    const std::vector second(first.rbegin(), first.rend());
    const auto a = to_device(device(), first);
    auto b = to_device(device(), second);
    EXPECT_TRUE(b.to_host() == second);
    device().copy(b.data(), a.data(), a.bytes());
    EXPECT_TRUE(b.to_host() == first);
  }
}

TEST_P(CoreTest, SumsAndNormalisesAcrossChannels) {
  Random random(5);
  for (const Index size : {1, 1023, 5001}) {
    const Index channels = random.integer(1, 9);
    const auto weights = random.complexes(channels * size);
    auto values = random.complexes(channels * size);
    for (Index channel = 0; size > 1 && channel < channels; ++channel) values[channel * size + 7] = {0, 0};
    const auto start = random.complexes(size);
    const ExactVector w = exact(weights);
    ExactVector v = exact(values);
    ExactVector sums = exact(start);
    std::vector<double> powers(size);
    for (Index i = 0; i < channels * size; ++i) {
      sums[i % size] += std::conj(w[i]) * v[i];
      powers[i % size] += std::norm(v[i]);
    }
    for (Index i = 0; i < channels * size; ++i) v[i] /= std::max(std::sqrt(powers[i % size]), 1e-100);

    auto held = to_device(device(), values);
    auto sum = to_device(device(), start);
    add_channels(device(), to_device(device(), weights).data(), held.data(), size, channels, sum.data());
    normalise_channels(device(), held.data(), size, channels);
    EXPECT_LT(relative_error(sum.to_host(), sums), 1e-6);
    EXPECT_LT(relative_error(held.to_host(), v), 1e-6);
  }
}

TEST(InParallel, ThrowsWhatTheLowestIndexThrew) {
  const auto fail = [] {
    in_parallel<int>(1000, [](int& /*scratch*/, Index i) {
      if (i >= 499) throw Error("at {}", i);
    });
  };
  EXPECT_THAT(fail, testing::ThrowsMessage<Error>("at 499"));
}

}  // namespace
}  // namespace mrirecon::test
