#include <gmock/gmock.h>

#include "primitives/algebra/elementary.hpp"
#include "recon/operators/coils.hpp"
#include "recon/operators/off_resonance.hpp"
#include "recon/operators/shot_phase.hpp"
#include "recon/operators/slice_sum.hpp"
#include "recon/regularisers/prior.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"
#include "support/transforms.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

/// Every operator, on random data of awkward sizes.
class AlgebraTest : public OnDevice {
 protected:
  static constexpr Index channels = 5;
  static constexpr Shape shape{13, 10, 1};

  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    maps_ = to_device(device(), random_.complexes(3 * channels * voxels(shape)));
    weights_ = to_device(device(), random_.reals(voxels(shape), 0, 2));
  }

  Frame frame(bool is_cartesian, Index points = 83) {
    Sampling sampling{shape, random_.points(points)};
    if (is_cartesian) {
      sampling.pattern = CartesianSampling{{0, 1, 3, 6, 9}, std::vector<std::uint8_t>(5 * shape.x, 1)};
    } else {
      for (KPoint& k : std::get<Trajectory>(sampling.pattern)) k.z = 0;
    }
    sampling.times_s = random_.reals(sampling.size(), span_.first_s, span_.last_s);
    return {std::make_shared<Sampling>(std::move(sampling)), channels};
  }

  LinearOperator transform(const std::vector<bool>& cartesian, FourierSettings settings = {}) {
    settings.accuracy = 1e-5;
    std::vector<Frame> frames;
    frames.reserve(cartesian.size());
    for (const bool each : cartesian) frames.push_back(frame(each, 83 + 10 * std::ssize(frames)));
    FourierPlanner planner(device(), settings);
    return transforms_of(frames, planner);
  }

  std::shared_ptr<FieldModel> field(FourierMethod method = FourierMethod::toeplitz) {
    const auto hertz = std::make_shared<std::vector<float>>(random_.reals(voxels(shape), -80, 150));
    return std::make_shared<FieldModel>(device(), shape, hertz, span_, FourierSettings{1e-5, method}, true, journal_);
  }

  LinearOperator maps(Index sets = 1) { return coils(device(), shape, maps_.data(), channels, sets); }
  LinearOperator weighting() { return diagonal(device(), Axes::of(shape), weights_.data(), voxels(shape), 0.7F); }

  LinearOperator slices(std::vector<LinePhase> ghosts) {
    Sampling lines = *frame(true).sampling;
    lines.is_backward = {false, true, false, true, true};
    const auto plan = make_cartesian_fourier(device(), std::make_shared<Sampling>(lines), channels, {});
    return slice_sum(device(), lines, {1, {{0, 0.1, 0.3}, {0.2, 0.45, -0.1}}, std::move(ghosts)}, channels) *
           loop(axis::slice, 2, fourier(plan, channels, Weighted::yes) * maps());
  }

  LinearOperator shot() {
    const auto phase = std::make_shared<VoxelFactors>(device(), voxels(shape));
    phase->prepare();
    device().copy(phase->data(), random_.complexes(voxels(shape)).data(), voxels(shape) * sizeof(Complex));
    return blocks_of(transform({true}) * maps()).front() * shot_phase(device(), Axes::of(shape), phase);
  }

  LinearOperator matrix(Index vectors = 1) {
    return sparse_operator(
        device(), {device(), 4, std::vector{0, 2, 2, 5}, std::vector{0, 3, 0, 1, 2}, random_.reals(5, -1, 1)}, vectors);
  }

  std::vector<std::pair<std::string, LinearOperator>> every_operator() {
    using enum FourierMethod;
    const Axes image = Axes::of(shape);
    const LinearOperator fft = fft_operator(device(), shape);
    const LinearOperator blur = convolution_operator(device(), {shape, true, {4, 3, 1}, random_.complexes(12)});
    const LinearOperator points = transform({false});
    const auto plan = make_nonuniform_fourier(device(), frame(false).sampling, channels, {.channels_at_once = 2});
    return {{"diagonal", weighting()},
            {"scaled and reshaped",
             Complex{0.5F, -2} * reshaped(fft_operator(device(), shape), {{"element", voxels(shape)}}, image)},
            {"roughness", roughness(device(), image.with("item", 2), shape, {0.5F, 2})},
            {"prior", edge_weighted_roughness(device(), image.with("item", 2), shape, anatomy_, {0.5F, 2}, journal_)},
            {"fft", fft},
            {"convolution", blur},
            {"sparse", matrix()},
            {"some sparse vectors", matrix(5).part("vector", 1, 3)},
            {"coils", maps()},
            {"three sets", maps(3)},
            {"points", points},
            {"lines", transform({true})},
            {"box voxels", transform({false, true}, {.basis = VoxelBasis::box}) * maps()},
            {"stored windows", transform({false}, {.method = sparse})},
            {"exact sums", transform({false}, {.method = exact}) * maps()},
            {"density", density_compensation(plan, channels) * root_density_compensation(plan, channels) *
                            fourier(plan, channels, Weighted::no)},
            {"frames", transform({false, false, false}) * maps()},
            {"lines and two sets", transform({true, true}) * maps(2)},
            {"two channels at once", transform({false, false}, {.channels_at_once = 2}) * maps(2)},
            {"field", with_off_resonance(transform({false, false}), field()) * maps()},
            {"field on lines", with_off_resonance(transform({true}, {.channels_at_once = 3}), field()) * maps()},
            {"exact field", with_off_resonance(transform({false}, {.method = exact}), field(exact)) * maps()},
            {"slice sum", slices({})},
            {"slice sum with ghosts", slices({{0.1, 0.02}, {-0.05, 0.01}})},
            {"shots", stack(axis::shot, {shot(), shot(), shot()})},
            {"long product", points * maps() * blur * weighting()},
            {"sum", fft + blur * weighting() + adjoint(blur)},
            {"stack", stack("term", {fft, blur, weighting()})},
            {"ragged stack", stack("term", {fft, maps()})},
            {"loop", loop("slice", 3, blur) * weighting()},
            {"adjoint of a stack", adjoint(stack("term", {fft, blur}))},
            {"batches of coils", in_batches(transform({false, true}) * maps(), axis::coil, 2)},
            {"some coils", (points * maps()).part(axis::coil, 1, 3)},
            {"one frame", (transform({false, false, true}) * maps()).part(axis::frame, 1, 1)}};
  }

  std::vector<Complex> applied(const LinearOperator& a, const std::vector<Complex>& x, Side side = Side::forward) {
    const auto in = to_device(device(), x);
    auto out = poisoned((side == Side::forward ? a.range() : a.domain()).elements());
    side == Side::forward ? a.forward(in.data(), out.data()) : a.adjoint(in.data(), out.data());
    return out.to_host();
  }

  Random random_{11};
  TimeSpan span_{-0.002, 0.006};
  Journal journal_;
  std::vector<float> anatomy_ = random_.reals(voxels(shape), 0, 1);
  Buffer<Complex> maps_;
  Buffer<float> weights_;
};
ON_EVERY_DEVICE(Recon, AlgebraTest);

TEST_P(AlgebraTest, EveryOperatorHasItsAdjointAndItsNormalForm) {
  for (const auto& entry : every_operator()) {
    SCOPED_TRACE(entry.first);
    const LinearOperator& a = entry.second;
    const auto x = random_.complexes(a.domain().elements());
    const auto y = random_.complexes(a.range().elements());
    const auto ax = applied(a, x);
    const double scale = std::sqrt(std::abs(inner_product(ax, ax) * inner_product(y, y)));
    ASSERT_GT(scale, 0);
    EXPECT_LT(std::abs(inner_product(y, ax) - inner_product(applied(a, y, Side::adjoint), x)), 1e-5 * scale);

    const ExactVector expected = exact(applied(a, ax, Side::adjoint));
    EXPECT_LT(relative_error(applied(a.normal(), x), expected), 1e-4);
    EXPECT_LT(relative_error(applied(adjoint(a) * a, x), expected), 1e-5);
    if (a.domain().extent(axis::coil) == 0 && entry.first != "ragged stack" && entry.first != "batches of coils") {
      EXPECT_LT(relative_error(applied(in_batches(a.normal(), axis::coil, 2), x), expected), 1e-4);
    }
  }
}

TEST_P(AlgebraTest, CombinationsAreWhatTheirPartsMake) {
  const LinearOperator a = fft_operator(device(), shape);
  const LinearOperator b = weighting();
  const auto x = random_.complexes(2 * voxels(shape));
  const std::vector first(x.begin(), x.begin() + voxels(shape));
  const std::vector second(x.begin() + voxels(shape), x.end());
  const auto joined = [](std::vector<Complex> one, const std::vector<Complex>& other) {
    one.insert(one.end(), other.begin(), other.end());
    return exact(one);
  };
  std::vector<Complex> sum = applied(a, first);
  std::ranges::transform(sum, applied(b, first), sum.begin(), std::plus<>());

  EXPECT_LT(relative_error(applied(a * b, first), exact(applied(a, applied(b, first)))), 1e-6);
  EXPECT_LT(relative_error(applied(b + a, first), exact(sum)), 1e-6);
  EXPECT_LT(relative_error(applied(stack("term", {a, b}), first), joined(applied(a, first), applied(b, first))), 1e-6);
  EXPECT_LT(relative_error(applied(block_diagonal("slice", {a, b}), x), joined(applied(a, first), applied(b, second))),
            1e-6);
  EXPECT_EQ((b * loop("slice", 2, a)).range(), Axes::of(shape).with("slice", 2));
}

TEST_P(AlgebraTest, TheNormalFormOfCoilsFieldAndFourierIsOneFusedPlan) {
  const LinearOperator encoding = with_off_resonance(transform({false, false, false}), field()) * maps();
  const LinearOperator normal = encoding.normal();
  EXPECT_TRUE(normal.node().children.empty());
  EXPECT_TRUE(normal.has(Trait::convolves));
  EXPECT_TRUE(normal.has(Trait::may_be_indefinite));
  EXPECT_EQ(normal.domain(), Axes::of(shape).with(axis::frame, 3));
  normal.prepare();
  EXPECT_THAT(device().choices().used.at("toeplitz"), testing::ElementsAre("fused"));
  EXPECT_FALSE((transform({false}) * maps()).normal().has(Trait::may_be_indefinite));
  EXPECT_FALSE((transform({false}, {.method = FourierMethod::nufft}) * maps()).normal().has(Trait::convolves));
}

TEST_P(AlgebraTest, BuildingAllocatesNothingAndApplyingNoMoreThanPreparing) {
  const std::size_t before = device().peak_bytes();
  const LinearOperator encoding =
      in_batches(with_off_resonance(transform({false, true}), field()) * maps(2), axis::coil, 2);
  const Footprint footprint = encoding.footprint();
  EXPECT_EQ(device().peak_bytes(), before);
  EXPECT_GT(footprint.seconds_each, 0);

  const auto x = to_device(device(), random_.complexes(encoding.domain().elements()));
  auto y = poisoned(encoding.range().elements());
  encoding.prepare();
  const std::size_t prepared = device().peak_bytes();
  EXPECT_LE(prepared - before - x.bytes() - y.bytes(), footprint.peak);
  encoding.forward(x.data(), y.data());
  EXPECT_EQ(device().peak_bytes(), prepared);
}

TEST_P(AlgebraTest, AxesThatDoNotMatchAreNamed) {
  EXPECT_THAT(refusal([&] { weighting() * maps(); }),
              HasSubstr("cannot follow one that gives (x 13, y 10, z 1, coil 5)"));
  EXPECT_THAT(refusal([&] { weighting() + maps(); }), HasSubstr("cannot be added"));
  EXPECT_THAT(refusal([&] { loop(axis::coil, 2, maps()); }), HasSubstr("coil already"));
  EXPECT_THAT(refusal([&] { std::ignore = weighting().part("x", 0, 2); }), HasSubstr("cannot be cut along x"));
  EXPECT_THAT(refusal([&] { std::ignore = (maps() * adjoint(maps())).part(axis::coil, 0, 2); }),
              HasSubstr("cannot be cut along coil"));
}

}  // namespace
}  // namespace mrirecon::test
