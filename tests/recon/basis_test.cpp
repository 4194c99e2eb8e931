#include "recon/operators/basis.hpp"

#include "data/changing_object.hpp"
#include "recon/fitting/fingerprints.hpp"
#include "recon/operators/pooled_density.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

class BasisTest : public OnDevice {
 protected:
  static constexpr Index channels = 3;
  static constexpr Index frames = 7;

  /// Random points, or random lines of which many are taken by several frames.
  Sampling pooled(const Shape& shape, bool is_cartesian) {
    Sampling sampling{shape, random_.points(150)};
    for (KPoint& k : std::get<Trajectory>(sampling.pattern)) k.z = shape.z > 1 ? k.z : 0;
    if (is_cartesian) {
      CartesianSampling lines{std::vector<std::int32_t>(20), std::vector<std::uint8_t>(20 * shape.x, 1)};
      for (std::int32_t& line : lines.lines)
        line = static_cast<std::int32_t>(random_.integer(0, shape.y * shape.z - 1));
      std::ranges::sort(lines.lines);
      sampling.pattern = lines;
    }
    while (std::ssize(sampling.contrasts) < sampling.size())
      sampling.contrasts.insert(sampling.contrasts.end(), is_cartesian ? shape.x : 5, random_.integer(0, frames - 1));
    sampling.times_s = random_.reals(sampling.size(), 0, 0.004F);
    for (Index i = 0; is_cartesian && i < sampling.size(); ++i)
      sampling.times_s[i] = 0.004F * static_cast<float>(i % shape.x) / static_cast<float>(shape.x);
    return sampling;
  }

  /// A^H W A c, by a direct sum over the image of each sample's own frame.
  static ExactVector normal_by_frames(const Sampling& sampling, std::span<const float> weights, const Curves& basis,
                                      const ExactVector& maps, std::span<const float> field_hz, const ExactVector& c) {
    const Shape& shape = sampling.shape;
    const Index size = voxels(shape);
    const ExactVector curves = exact(basis.values);
    ExactVector result(c.size());
    for (Index row = 0; row < channels * sampling.size(); ++row) {
      const Index sample = row % sampling.size();
      ExactVector terms(c.size());
      Exact sum = 0;
      for (Index i = 0; i < std::ssize(c); ++i) {
        double turns = field_hz.empty() ? 0 : double{field_hz[i % size]} * sampling.times_s[sample];
        for (int axis = 0; axis < 3; ++axis) {
          const Index offset = position_in(shape, i % size)[axis] - shape[axis] / 2;
          turns += sampling.cycles(sample)[axis] * static_cast<double>(offset) / static_cast<double>(shape[axis]);
        }
        terms[i] = curves[i / size * frames + sampling.contrasts[sample]] *
                   maps[row / sampling.size() * size + i % size] * std::polar(1.0, -two_pi * turns);
        sum += terms[i] * c[i];
      }
      for (Index i = 0; i < std::ssize(c); ++i) result[i] += std::conj(terms[i]) * sum * double{weights[sample]};
    }
    return result;
  }

  Random random_{21};
};
ON_EVERY_DEVICE(Recon, BasisTest);

TEST_P(BasisTest, TheNormalFormIsThatOfExactSumsFrameByFrame) {
  Journal journal;
  for (int trial = 0; trial < 16; ++trial) {
    SCOPED_TRACE(trial);
    const Shape shape = trial % 2 == 0 ? Shape{13, 10, 1} : Shape{5, 7, 6};
    const auto sampling = std::make_shared<Sampling>(pooled(shape, trial / 2 % 2 == 1));
    Curves basis{frames, random_.complexes(frames * random_.integer(1, 4))};
    for (Complex& value : basis.values) value.im = trial / 4 % 2 == 0 ? 0 : value.im;
    FourierSettings settings{1e-5, FourierMethod::toeplitz};
    if (trial % 3 > 0) settings.subspace = std::make_shared<Curves>(basis);
    const auto field_hz = std::make_shared<std::vector<float>>(random_.reals(trial < 8 ? 0 : voxels(shape), -60, 90));
    const auto field = field_hz->empty() ? nullptr
                                         : std::make_shared<FieldModel>(device(), shape, field_hz, TimeSpan{0, 0.004},
                                                                        settings, true, journal);
    if (!field) sampling->times_s.clear();
    const auto transform = (sampling->is_cartesian() ? make_cartesian_fourier : make_nonuniform_fourier)(
        device(), sampling, channels, settings);
    const std::vector<Complex> maps = random_.complexes(channels * voxels(shape));
    const Buffer<Complex> device_maps = to_device(device(), maps);
    const LinearOperator a = in_subspace(transform, field, device_maps.data(), channels, basis);
    const std::vector<Complex> c = random_.complexes(a.domain().elements());
    const ExactVector expected =
        normal_by_frames(*sampling, transform->weights(), basis, exact(maps), *field_hz, exact(c));
    EXPECT_TRUE(a.normal().has(Trait::convolves));
    for (const LinearOperator& normal : {a.normal(), in_batches(adjoint(a) * a, axis::coil, 2)}) {
      auto out = poisoned(std::ssize(c));
      normal.forward(to_device(device(), c).data(), out.data());
      EXPECT_LT(relative_error(out.to_host(), expected), field ? 1e-4 : 3e-5);
    }
  }
}

TEST_P(BasisTest, TheDensityWeightsKeepTheNormalFormNearTheIdentity) {
  // In these orthogonal curves the first of 24 contrasts has a power of 24, as one soon after an inversion may.
  constexpr Index contrasts = 24;
  auto basis = std::make_shared<Curves>(Curves{contrasts, std::vector<Complex>(3 * contrasts, {0, 0})});
  basis->values[0] = {std::sqrt(24.0F), 0};
  for (Index t = 1; t < contrasts; ++t) {
    basis->values[contrasts + t] = {std::sqrt(24.0F / 23), 0};
    basis->values[2 * contrasts + t] = phasor(static_cast<double>(t) / 23) * std::sqrt(24.0F / 23);
  }
  const auto largest_eigenvalue = [&](const Sampling& sampling, const std::shared_ptr<Curves>& subspace) {
    const auto transform = (sampling.is_cartesian() ? make_cartesian_fourier : make_trajectory_fourier)(
        device(), std::make_shared<Sampling>(sampling), 1, {.method = FourierMethod::toeplitz, .subspace = subspace});
    const auto map = to_device(device(), std::vector<Complex>(voxels(sampling.shape), {1, 0}));
    const LinearOperator normal = in_subspace(transform, nullptr, map.data(), 1, *basis).normal();
    std::vector<Complex> x = random_.complexes(normal.domain().elements());
    double length = 0;
    for (int step = 0; step < 20; ++step) {
      auto out = poisoned(std::ssize(x));
      normal.forward(to_device(device(), x).data(), out.data());
      x = out.to_host();
      double square = 0;
      for (const Complex value : x) square += power(value);
      length = std::sqrt(square);
      for (Complex& value : x) value = value * static_cast<float>(1 / length);
    }
    return length;
  };
  const auto spokes = [](const Shape& shape, bool is_stack) {
    Sampling sampling{shape, Trajectory{}};
    for (Index readout = 0; readout < contrasts * shape.z; ++readout) {
      const Index spoke = is_stack ? readout / shape.z : readout;
      const double z = is_stack ? 0 : std::fmod(0.4656 * static_cast<double>(spoke), 1);
      const Complex across = phasor(0.309 * static_cast<double>(spoke)) * static_cast<float>(std::sqrt(1 - z * z));
      const Index kz = readout % shape.z - shape.z / 2;
      const float partition = static_cast<float>(kz) / static_cast<float>(shape.z);
      for (Index i = -shape.x; i < shape.x; ++i) {
        const float radius = static_cast<float>(i) / static_cast<float>(2 * shape.x);
        std::get<Trajectory>(sampling.pattern)
            .push_back({radius * across.re, radius * across.im, is_stack ? partition : radius * static_cast<float>(z)});
        sampling.contrasts.push_back(spoke % contrasts);
      }
    }
    return sampling;
  };
  // The first line has every contrast, and the others one each.
  Sampling lines{{4, 25, 1}, CartesianSampling{{}, std::vector<std::uint8_t>(8 * contrasts, 1)}};
  for (Index copy = 0; copy < 2 * contrasts; ++copy) {
    std::get<CartesianSampling>(lines.pattern)
        .lines.push_back(static_cast<std::int32_t>(std::max<Index>(copy - 23, 0)));
    lines.contrasts.insert(lines.contrasts.end(), 4, copy % contrasts);
  }
  for (const Sampling& sampling :
       {spokes({32, 32, 1}, true), spokes({24, 24, 3}, true), spokes({14, 14, 14}, false), lines}) {
    EXPECT_GT(largest_eigenvalue(sampling, nullptr), 12) << sampling.shape.z;
    const double largest = largest_eigenvalue(sampling, basis);
    EXPECT_GT(largest, 0.99) << sampling.shape.z;
    EXPECT_LT(largest, 3) << sampling.shape.z;
  }
  const std::vector<float> shares = shares_of_copies(lines, basis.get());
  for (Index copy = 0; copy < 2 * contrasts; ++copy)
    EXPECT_NEAR(shares[copy], copy <= contrasts ? 1.0 / 24 : 23.0 / 48, 1e-6) << copy;
}

TEST_P(BasisTest, TheDictionaryIsThatOfIsochromatsAndTheMatchFallsBetweenItsEntries) {
  constexpr Index pulses = 400;
  Fisp sequence{{}, std::vector<double>(pulses, 2.5), 18};
  for (Index t = 0; t < pulses; ++t) {
    sequence.schedule.flip_degrees.push_back(5 + 60 * std::abs(std::sin(static_cast<double>(t) / 37)));
    sequence.schedule.repetition_times_ms.push_back(random_.reals(1, 10, 14).front());
  }
  const auto by_isochromats = [&](double t1_ms, double t2_ms) {
    std::vector<Complex> signal;
    for (const double value : fisp_by_isochromats(sequence.schedule, 2.5, 18, t1_ms, t2_ms))
      signal.push_back({static_cast<float>(value), 0});
    return signal;
  };
  const Dictionary dictionary = simulate_dictionary(device(), sequence, 48);
  for (Index entry = 0; entry < dictionary.signals.count(); entry += 47) {
    if (dictionary.t2_ms[entry] > dictionary.t1_ms[entry]) continue;
    const auto first = dictionary.signals.values.begin() + entry * pulses;
    EXPECT_LT(relative_error(std::vector(first, first + pulses),
                             exact(by_isochromats(dictionary.t1_ms[entry], dictionary.t2_ms[entry]))),
              0.01)
        << entry;
  }

  const Curves basis = principal_curves(possible_signals(dictionary), {6, 6, 0});
  for (int trial = 0; trial < 8; ++trial) {
    const float t1_ms = random_.reals(1, 300, 3000).front();
    const float t2_ms = random_.reals(1, 20, 280).front();
    std::vector<Complex> coefficients = coefficients_in(basis, {pulses, by_isochromats(t1_ms, t2_ms)});
    for (Complex& value : coefficients) value = value * phasor(0.13 * trial) * 3;
    const std::vector<float> maps =
        match_fingerprints(device(), dictionary, basis, to_device(device(), coefficients), 0).to_host();
    EXPECT_NEAR(maps[0] / t1_ms, 1, 0.003);
    EXPECT_NEAR(maps[1] / t2_ms, 1, 0.003);
    EXPECT_NEAR(maps[2], 3, 0.01);
  }
}

}  // namespace
}  // namespace mrirecon::test
