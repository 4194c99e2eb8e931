#include "primitives/toeplitz/toeplitz.hpp"

#include <array>

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

constexpr Triple<Coupling> padded{Coupling::padded, Coupling::padded, Coupling::padded};

/// A point-spread function of a few random taps and their conjugate mirror images. Its convolution is cheap to sum
/// directly at any size, yet its spectrum differs at every frequency.
class SparseKernel {
 public:
  SparseKernel(const Toeplitz::Spec& spec, Random& random) : spec_(spec) {
    for (const Exact& value : exact(random.complexes(6))) {
      Shape shift{};
      for (int axis = 0; axis < 3; ++axis) {
        // The first tap spans the whole image, which is where too little padding would show.
        const Index reach = spec.coupling[axis] == Coupling::none ? 0 : spec.shape[axis] - 1;
        shift[axis] = taps_.empty() ? reach : random.integer(-reach, reach) / random.integer(1, 4);
      }
      taps_.push_back({shift, value});
      taps_.push_back({{-shift.x, -shift.y, -shift.z}, std::conj(value)});
    }
  }

  [[nodiscard]] std::vector<float> spectrum(const Shape& grid) const {
    std::vector<double> sum(voxels(grid));
    for (const Tap& tap : taps_) {
      std::array<ExactVector, 3> waves;
      for (int axis = 0; axis < 3; ++axis) {
        for (Index f = 0; f < grid[axis]; ++f) {
          waves[axis].push_back(
              std::polar(1.0, -two_pi * static_cast<double>(f * tap.shift[axis]) / static_cast<double>(grid[axis])));
        }
      }
      auto to = sum.begin();
      for (const Exact& z : waves[2]) {
        for (const Exact& y : waves[1]) {
          const Exact row = tap.value * z * y;
          for (const Exact& x : waves[0]) *to++ += row.real() * x.real() - row.imag() * x.imag();
        }
      }
    }
    return {sum.begin(), sum.end()};
  }

  [[nodiscard]] Exact convolve(const ExactVector& image, Index voxel) const {
    const Shape& shape = spec_.shape;
    Exact sum;
    for (const Tap& tap : taps_) {
      Shape from{voxel % shape.x, voxel / shape.x % shape.y, voxel / (shape.x * shape.y)};
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        from[axis] -= tap.shift[axis];
        if (spec_.coupling[axis] == Coupling::circular) from[axis] = (from[axis] + shape[axis]) % shape[axis];
        inside = inside && from[axis] >= 0 && from[axis] < shape[axis];
      }
      if (inside) sum += tap.value * image[flat_index(shape, from.x, from.y, from.z)];
    }
    return sum;
  }

 private:
  struct Tap {
    Shape shift;
    Exact value;
  };
  Toeplitz::Spec spec_;
  std::vector<Tap> taps_;
};

ExactVector direct_sum(const Toeplitz::Spec& spec, const std::vector<SparseKernel>& kernels, const ExactVector& maps,
                       const ExactVector& phases, const ExactVector& x) {
  const Index size = voxels(spec.shape);
  ExactVector y(x.size());
  ExactVector weights(size);
  ExactVector weighted(size);
  for (Index item = 0; item < spec.batch; ++item) {
    for (Index term = 0; term < spec.terms; ++term) {
      const SparseKernel& kernel = kernels[(spec.kernels_per_item ? item * spec.terms : 0) + term];
      for (Index channel = 0; channel < spec.channels; ++channel) {
        for (Index n = 0; n < size; ++n) {
          weights[n] = (maps.empty() ? 1 : maps[channel * size + n]) * (phases.empty() ? 1 : phases[term * size + n]);
          weighted[n] = weights[n] * x[item * size + n];
        }
        for (Index n = 0; n < size; ++n) y[item * size + n] += std::conj(weights[n]) * kernel.convolve(weighted, n);
      }
    }
  }
  return y;
}

/// The same, where a matrix of kernels mixes the items.
ExactVector mixed_sum(const Toeplitz::Spec& spec, const std::vector<SparseKernel>& kernels, const ExactVector& maps,
                      const ExactVector& phases, const ExactVector& x) {
  const Index size = voxels(spec.shape);
  const KernelMatrix matrix = spec.matrix();
  const Toeplitz::Spec one{spec.shape, spec.coupling, spec.channels, spec.terms};
  ExactVector y(x.size());
  const auto add = [&](int number, Exact factor, int to, int from) {
    const auto own = kernels.begin() + number * spec.terms;
    const ExactVector part = direct_sum(one, {own, own + spec.terms}, maps, phases,
                                        {x.begin() + from * size, x.begin() + (from + 1) * size});
    for (Index n = 0; n < size; ++n) y[to * size + n] += factor * part[n];
  };
  for (int row = 0; row < matrix.items; ++row) {
    for (int column = 0; column < matrix.items; ++column) {
      const int low = std::min(row, column);
      const int high = std::max(row, column);
      add(KernelMatrix::real(high, low), 1, row, column);
      if (row != column && spec.mixing == Mixing::hermitian)
        add(matrix.imaginary(high, low), {0, row > column ? 1.0 : -1.0}, row, column);
    }
  }
  return y;
}

class ToeplitzTest : public OnDevice {
 protected:
  /// An empty `variant` leaves the choice to the selector.
  void expect_exact(const Toeplitz::Spec& spec, const std::string& variant, bool with_maps = true) {
    SCOPED_TRACE(fmt::format("{} x {} x {}, {} channels, {} terms, batch of {}, variant '{}'", spec.shape.x,
                             spec.shape.y, spec.shape.z, spec.channels, spec.terms, spec.batch, variant));
    device().choices().forced.clear();
    if (!variant.empty()) device().choices().forced["toeplitz"] = variant;
    const auto toeplitz = plan_toeplitz(device(), spec);
    std::vector<SparseKernel> kernels;
    for (Index index = 0; index < spec.kernels(); ++index) {
      toeplitz->set_kernel(index,
                           to_device(device(), kernels.emplace_back(spec, random_).spectrum(toeplitz->grid())).data());
    }
    const Index size = voxels(spec.shape);
    const auto maps = random_.complexes(with_maps ? spec.channels * size : 0);
    const auto phases = random_.complexes(spec.terms > 1 ? spec.terms * size : 0);
    const auto x = random_.complexes(spec.batch * size);
    const auto device_maps = to_device(device(), maps);
    const auto device_phases = to_device(device(), phases);
    const Toeplitz::Factors factors{maps.empty() ? nullptr : device_maps.data(),
                                    phases.empty() ? nullptr : device_phases.data()};
    auto y = poisoned(spec.batch * size);
    // Twice, so that nothing left over from one application reaches the next.
    toeplitz->apply(factors, to_device(device(), random_.complexes(spec.batch * size)).data(), y.data());
    toeplitz->apply(factors, to_device(device(), x).data(), y.data());
    EXPECT_LT(relative_error(y.to_host(), (spec.is_mixed() ? mixed_sum : direct_sum)(spec, kernels, exact(maps),
                                                                                     exact(phases), exact(x))),
              2e-6);
  }

  Toeplitz::Spec random_problem(const Triple<Coupling>& coupling, bool volume) {
    return {{random_.integer(2, 40), random_.integer(2, 25), volume ? random_.integer(2, 10) : 1},
            coupling,
            random_.integer(1, 5),
            random_.integer(1, 3),
            random_.integer(1, 3),
            random_.integer(0, 1) == 1};
  }

  Random random_{3};
};
ON_EVERY_DEVICE(Primitives, ToeplitzTest);

TEST_P(ToeplitzTest, FusedTakesEverySizeUpTo512OnEitherAxis) {
  // Every size near a multiple of 16, where the transform's length can change, and all the small ones.
  for (Index size = 2; size <= 512; ++size) {
    if (size > 20 && size % 16 > 1) continue;
    expect_exact({{size, 3, 1}, padded, 2}, "fused");
    expect_exact({{19, size, 1}, padded, 2}, "fused");
  }
}

TEST_P(ToeplitzTest, AMatrixOfKernelsMixesTheItems) {
  const Triple<Coupling> couplings[] = {padded,
                                        padded,
                                        {Coupling::none, Coupling::circular, Coupling::circular},
                                        {Coupling::padded, Coupling::padded, Coupling::none}};
  for (int trial = 0; trial < 24; ++trial) {
    Toeplitz::Spec spec = random_problem(couplings[trial % 4], trial / 4 % 2 == 1);
    spec.kernels_per_item = false;
    spec.batch = trial == 5 ? 11 : random_.integer(1, 8);
    spec.mixing = trial % 3 == 0 ? Mixing::hermitian : Mixing::symmetric;
    spec.pairs_at_once = random_.integer(1, 6);
    for (const char* variant : {"", "fft"}) expect_exact(spec, variant);
  }
  for (const Index size : {16, 31, 48, 63, 96, 127, 160, 191, 220, 240, 256, 300, 384, 447, 512})
    expect_exact({.shape = {size, 3, 1},
                  .coupling = padded,
                  .channels = 2,
                  .batch = 2 + size % (size > 384 ? 5 : 7),
                  .mixing = Mixing::hermitian},
                 "fused");
  // Pairs go two at a time: alike, of different terms, and alone, in runs of unequal length.
  for (Index items = 1; items <= 8; ++items) {
    for (const Shape& shape : {Shape{20, 3, 2}, Shape{items % 3 == 2 ? 220 : 70, 2, 1}}) {
      expect_exact({.shape = shape,
                    .coupling = padded,
                    .channels = 3,
                    .terms = 1 + items % 2,
                    .batch = items,
                    .pairs_at_once = 4,
                    .mixing = Mixing::symmetric},
                   "");
    }
  }
  // So many long rows exceed the shared memory of some GPUs, and another variant takes them.
  expect_exact({.shape = {447, 3, 1}, .coupling = padded, .channels = 2, .batch = 8, .mixing = Mixing::hermitian}, "");
}

TEST_P(ToeplitzTest, FusedTakesLongAxesIn3D) {
  for (const Shape shape : {Shape{3, 2, 512}, {5, 241, 2}, {321, 2, 3}, {2, 3, 97}, {33, 50, 21}}) {
    expect_exact({shape, padded, 2}, "fused");
  }
}

TEST_P(ToeplitzTest, TakesAPlaneAlongYAndZ) {
  expect_exact({{1, 19, 12}, padded, 3, 2, 2}, "");
  expect_exact({{1, 20, 18}, {Coupling::none, Coupling::circular, Coupling::circular}, 3}, "");
  expect_exact({{1, 20, 18}, {Coupling::none, Coupling::none, Coupling::circular}, 3}, "");
}

TEST_P(ToeplitzTest, SumsOverTermsAndChannelsInABatch) {
  for (int trial = 0; trial < 16; ++trial) {
    const Toeplitz::Spec spec = random_problem(padded, trial % 2 == 1);
    expect_exact(spec, "fused");
    expect_exact(spec, "fft");
  }
}

TEST_P(ToeplitzTest, TakesMoreChannelsAndItemsThanFitOneLaunch) {
  expect_exact({{130, 257, 1}, padded, 33, 2, 1, false, 40}, "fused");
  expect_exact({{64, 64, 1}, padded, 17, 1, 35, true, 40}, "fused");
}

TEST_P(ToeplitzTest, TakesChannelsInBatches) {
  for (int trial = 0; trial < 6; ++trial) {
    for (const char* variant : {"fused", "fft"}) {
      Toeplitz::Spec spec = random_problem(padded, trial % 2 == 1);
      spec.pairs_at_once = 2;
      expect_exact(spec, variant);
    }
  }
}

TEST_P(ToeplitzTest, EveryLaunchShapeTakesAVolumeOfManyPlaneRuns) {
  const Toeplitz::Spec spec{{64, 64, 18}, padded, 8};
  plan_toeplitz(device(), spec);
  for (const std::string& variant : std::vector(device().choices().offered.at("toeplitz"))) expect_exact(spec, variant);
}

TEST_P(ToeplitzTest, TakesVolumesOfSquarePlanesAtEveryLength) {
  for (const Index size : {50, 96, 127, 160, 190, 224, 239, 256, 320})
    expect_exact({{size, size - 1, 2}, padded, 2}, "");
  expect_exact({{57, 64, 20}, padded, 9, 2, 2, true}, "");
}

TEST_P(ToeplitzTest, TakesVolumesWhosePlanesFillTheTransform) {
  for (const Index size : {64, 128, 160, 192, 224, 240, 256, 320}) expect_exact({{size, size, 2}, padded, 2}, "");
}

TEST_P(ToeplitzTest, TakesNoMaps) {
  for (const char* variant : {"fused", "fft"}) expect_exact({{21, 30, 2}, padded, 1, 1, 4}, variant, false);
}

TEST_P(ToeplitzTest, TakesManyItemsOfASinglePair) {
  for (int code = 0; code < 18; ++code) {
    const bool each_its_own = code >= 9;
    const Triple<Coupling> coupling{Coupling(code % 3), Coupling(code / 3 % 3), Coupling::circular};
    expect_exact({{11, 14, 3}, coupling, 1, 1, 6, each_its_own, 2 + code % 5}, "fft", code % 2 == 0);
  }
}

TEST_P(ToeplitzTest, TakesEveryMixtureOfCouplings) {
  for (int code = 0; code < 54; ++code) {
    const auto spec = random_problem({Coupling(code % 3), Coupling(code / 3 % 3), Coupling(code / 9 % 3)}, code >= 27);
    expect_exact(spec, "");
    expect_exact(spec, "fft");
  }
}

TEST_P(ToeplitzTest, TakesAKernelThatIsZeroAtMostFrequencies) {
  const Toeplitz::Spec spec{{19, 24, 10}, {Coupling::none, Coupling::circular, Coupling::circular}, 7};
  const auto maps = random_.complexes(spec.channels * voxels(spec.shape));
  const auto x = random_.complexes(voxels(spec.shape));
  const auto toeplitz = plan_toeplitz(device(), spec);
  for (const Index rows : {0, 1, 5, 13}) {
    std::vector<float> kernel(spec.shape.y * spec.shape.z);
    for (Index i = 0; i < 3 * rows; ++i)
      kernel[random_.integer(0, 9) * spec.shape.y + i % rows * 7 % spec.shape.y] = static_cast<float>(i + 1);
    ExactVector expected(x.size());
    for (Index k = 0; k < std::ssize(kernel); ++k) {
      for (Index line = 0; kernel[k] != 0 && line < spec.channels * spec.shape.x; ++line) {
        const auto voxel = [&](Index place) { return place * spec.shape.x + line % spec.shape.x; };
        const auto seen = [&](Index place) {
          const Index turns = k % 24 * (place % 24) * 10 + k / 24 * (place / 24) * 24;
          const Complex map = maps[line / spec.shape.x * voxels(spec.shape) + voxel(place)];
          return Exact(map.re, map.im) * std::polar(1.0, -two_pi * static_cast<double>(turns) / 240);
        };
        Exact sample = 0;
        for (Index place = 0; place < 240; ++place)
          sample += seen(place) * Exact(x[voxel(place)].re, x[voxel(place)].im);
        for (Index place = 0; place < 240; ++place)
          expected[voxel(place)] += std::conj(seen(place)) * sample * (kernel[k] / 240.0);
      }
    }
    toeplitz->set_kernel(0, to_device(device(), kernel).data());
    auto y = poisoned(voxels(spec.shape));
    toeplitz->apply({to_device(device(), maps).data()}, to_device(device(), x).data(), y.data());
    const std::vector<Complex> found = y.to_host();
    if (rows == 0) {
      EXPECT_TRUE(std::ranges::all_of(found, [](Complex value) { return power(value) == 0; }));
    } else {
      EXPECT_LT(relative_error(found, expected), 2e-6) << rows;
    }
  }
}

TEST_P(ToeplitzTest, TakesSizesPast512) { expect_exact({{515, 7, 1}, padded, 2}, ""); }

TEST_P(ToeplitzTest, LeavesCartesianAxesUnpaddedAndFullOnesAlone) {
  const auto toeplitz =
      plan_toeplitz(device(), {{40, 22, 9}, {Coupling::none, Coupling::circular, Coupling::circular}});
  EXPECT_EQ(toeplitz->grid(), (Shape{1, 22, 9}));
}

}  // namespace
}  // namespace mrirecon::test
