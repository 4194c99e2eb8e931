#include <numbers>
#include <numeric>
#include <random>

#include "library/fixture.hpp"

namespace mrirecon::test {
namespace {

using Exact = std::complex<double>;
using Entry = std::function<Exact(std::int64_t row, std::int64_t column)>;

std::int64_t size_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

std::int64_t coordinate(const Shape& shape, std::int64_t flat, std::size_t axis) {
  for (std::size_t before = 0; before < axis; ++before) flat /= shape[before];
  return flat % shape[axis];
}

Exact turn(double cycles) { return std::polar(1.0, -2 * std::numbers::pi * cycles); }

class OperatorsTest : public LibraryTest {
 protected:
  std::vector<float> reals(std::int64_t count, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random_);
    return values;
  }

  std::vector<Complex> complexes(std::int64_t count) {
    std::vector<Complex> values(count);
    for (Complex& value : values) value = {reals(1, -1, 1)[0], reals(1, -1, 1)[0]};
    return values;
  }

  /// Compares the three forms with a dense matrix, on several operands. The weights repeat along its rows.
  void expect_matrix(const Operator& map, const Entry& entry, double tolerance, const std::vector<float>& weights = {1},
                     std::int64_t operands = 2) {
    const std::int64_t rows = map.output_size();
    const std::int64_t columns = map.input_size();
    const auto x = complexes(operands * columns);
    const auto y = complexes(operands * rows);
    std::vector<Exact> forward(y.size()), adjoint(x.size()), normal(x.size()), line(columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) line[column] = entry(row, column);
      const double weight = weights[row % weights.size()];
      for (std::int64_t i = 0; i < operands; ++i) {
        Exact& sum = forward[i * rows + row];
        for (std::int64_t column = 0; column < columns; ++column) sum += line[column] * Exact(x[i * columns + column]);
        for (std::int64_t column = 0; column < columns; ++column) {
          adjoint[i * columns + column] += std::conj(line[column]) * weight * Exact(y[i * rows + row]);
          normal[i * columns + column] += std::conj(line[column]) * weight * sum;
        }
      }
    }
    std::vector<Complex> in_rows(y.size(), NAN), in_columns(x.size(), NAN);
    map.forward(x, in_rows);
    EXPECT_LT(relative_error(in_rows, forward), tolerance);
    map.adjoint(y, in_columns);
    EXPECT_LT(relative_error(in_columns, adjoint), tolerance);
    map.normal(x, in_columns);
    EXPECT_LT(relative_error(in_columns, normal), 2 * tolerance);
  }

 private:
  std::mt19937 random_{8};
};
ON_EVERY_DEVICE(OperatorsTest);

TEST_P(OperatorsTest, OperatorsMadeFromOthersAreTheirMatrices) {
  const Shape shape{7, 5};
  constexpr std::int64_t size = 35;
  constexpr std::int64_t samples = 61;
  const auto k = reals(2 * samples, -0.5F, 0.5F);
  const auto weights = reals(samples, 0.5F, 2);
  const auto maps = complexes(11 * size);
  const auto factors = complexes(size);
  const Function reverse = [](const Arrays& arrays) { std::ranges::reverse_copy(arrays.in, arrays.out.begin()); };
  const Operator mixed = Complex(0, 2) * diagonal(shape, factors, on_device()) - identity(shape, on_device()) +
                         function_operator(shape, shape, reverse, reverse, Memory::host, on_device());
  const Entry of_mixed = [&](std::int64_t row, std::int64_t column) {
    return (row == column ? Exact(0, 2) * Exact(factors[row]) - 1.0 : 0) + (row == size - 1 - column ? 1.0 : 0.0);
  };
  expect_matrix(mixed, of_mixed, 1e-5);
  expect_matrix(
      adjoint(mixed), [&](std::int64_t row, std::int64_t column) { return std::conj(of_mixed(column, row)); }, 1e-5);

  const Operator sense =
      encoding(SignalModel(shape, k).weights(weights), on_device()) * coil_maps(shape, maps, on_device());
  const Entry of_sense = [&](std::int64_t row, std::int64_t column) {
    const float* at = &k[2 * (row % samples)];
    return Exact(maps[row / samples * size + column]) *
           turn(at[0] * static_cast<double>(coordinate(shape, column, 0) - 3) +
                at[1] * static_cast<double>(coordinate(shape, column, 1) - 2));
  };
  const Entry of_fft = [&](std::int64_t row, std::int64_t column) {
    return turn(static_cast<double>(coordinate(shape, row, 0) * coordinate(shape, column, 0)) / 7 +
                static_cast<double>(coordinate(shape, row, 1) * coordinate(shape, column, 1)) / 5);
  };
  const auto times = [](const Entry& left, const Entry& right) -> Entry {
    return [=](std::int64_t row, std::int64_t column) {
      Exact sum;
      for (std::int64_t i = 0; i < size; ++i) sum += left(row, i) * right(i, column);
      return sum;
    };
  };
  expect_matrix(sense, of_sense, 1e-3, weights);
  // These two have plans on queues of their own.
  expect_matrix(sense * fft(shape, on_device()), times(of_sense, of_fft), 1e-3, weights);
  expect_matrix(
      stack({mixed, normal(fft(shape, on_device()))}),
      [&](std::int64_t row, std::int64_t column) {
        return row < size ? of_mixed(row, column) : Exact(row - size == column ? size : 0);
      },
      1e-5);
  expect_refusal([&] { sense + sense; }, "weights");
  expect_refusal([&] { fft({4}, on_device()) * mixed; }, "cannot follow");
}

TEST_P(OperatorsTest, ADenoiserIsTheProximalMapOfASolve) {
  const auto b = complexes(std::int64_t{2} * 45);
  const auto shrunk = [](Complex value, float threshold) {
    return value * std::max(1 - threshold / std::abs(value), 0.0F);
  };
  const auto shrink = [&](const Arrays& arrays, float threshold) {
    EXPECT_EQ(arrays.shape, (Shape{9, 5, 1}));
    std::ranges::transform(arrays.in, arrays.out.begin(), [&](Complex value) { return shrunk(value, threshold); });
  };
  const Options own = Options().set("lambda", 0.5).set_denoiser({shrink, Memory::host}).set("tolerance", 1e-6);
  std::vector<Complex> x(b.size());
  (Complex(2) * identity({9, 5}, on_device())).solve_normal(b, x, own);
  std::vector<Complex> expected(b.size());
  std::ranges::transform(b, expected.begin(), [&](Complex value) { return shrunk(value, 0.5F) / 4.0F; });
  EXPECT_LT(relative_error(x, expected), 1e-4);
  expect_refusal([&] { fft({4}, Options().set_denoiser({shrink})); }, "regularizer");
}

TEST_P(OperatorsTest, AnOpenedScanGivesTheImagesOfSense) {
  const auto path = simulate("--slices 2 --write-coil-maps");
  const auto solving = [](Options options) { return options.set("lambda", 0.01).set("tolerance", 1e-6); };
  const Options reading = on_device().set("coil-maps", at("scan_maps.nii").string());
  const Scan scan(path, reading);
  ASSERT_EQ(scan.size(), 2);
  EXPECT_EQ(scan.batch(1).counter(Counter::slice), 1);
  const Result own = scan.images([&](std::int64_t number, std::span<Complex> image) {
    const Batch batch = scan.batch(number);
    batch.encoding().solve(batch.kspace(), image, solving({}));
  });
  const Image expected = reconstruct(path, solving(reading)).images().front();
  EXPECT_LT(relative_error(own.images().front().values(), expected.values()), 1e-3);
  EXPECT_EQ(own.images().front().voxel_to_lps(), expected.voxel_to_lps());
  expect_refusal([&] { static_cast<void>(scan.batch(2)); }, "2 batches");
}

TEST_P(OperatorsTest, EncodingIsTheSignalModel) {
  constexpr std::int64_t samples = 151;
  for (const Shape& shape : {Shape{23}, {13, 10}, {1, 9}, {5, 1, 6}, {7, 6, 5}}) {
    const std::int64_t size = size_of(shape);
    const auto k = reals(samples * std::ssize(shape), -0.5, 0.5);
    const auto maps = complexes(3 * size);
    const auto field = reals(size, -150, 250);
    const auto times = reals(samples, -0.002, 0.008);
    const auto weights = reals(samples, 0, 2);
    const Entry bare = [&](std::int64_t row, std::int64_t voxel) {
      double cycles = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t offset = coordinate(shape, voxel, axis) - shape[axis] / 2;
        cycles += k[row % samples * shape.size() + axis] * static_cast<double>(offset);
      }
      return turn(cycles);
    };
    const Entry with_maps = [&](auto row, auto voxel) {
      return bare(row, voxel) * Exact(maps[row / samples * size + voxel]);
    };
    const Entry with_field = [&](auto row, auto voxel) {
      return with_maps(row, voxel) * turn(double{field[voxel]} * times[row % samples]);
    };
    for (const char* fourier : {"toeplitz", "nufft", "sparse", "exact"}) {
      SCOPED_TRACE(testing::PrintToString(shape) + fourier);
      const Options options = on_device().set("fourier", fourier).set("accuracy", 1e-4);
      SignalModel model(shape, k);
      expect_matrix(encoding(model, options), bare, 1e-4, {1}, 11);
      expect_matrix(encoding(model.borrow_coil_maps(maps), options), with_maps, 1e-4);
      expect_matrix(encoding(model.off_resonance(field, times).weights(weights), options), with_field, 2e-4, weights);
    }
  }
}

TEST_P(OperatorsTest, FftAndConvolutionAreTheirSums) {
  for (const auto& shapes : {std::pair<Shape, Shape>{{17}, {4}}, {{9, 14}, {3, 2}}, {{7, 5, 6}, {2, 7, 3}}}) {
    const Shape& shape = shapes.first;
    const Shape& kernel = shapes.second;
    const Entry dft = [&](auto row, auto column) {
      double cycles = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        cycles += static_cast<double>(coordinate(shape, row, axis) * coordinate(shape, column, axis)) /
                  static_cast<double>(shape[axis]);
      return turn(cycles);
    };
    expect_matrix(fft(shape, on_device()), dft, 1e-6);
    const auto taps = complexes(size_of(kernel));
    const Entry shifted = [&](auto row, auto column) {
      std::int64_t tap = 0;
      for (std::size_t axis = shape.size(); axis-- > 0;) {
        const std::int64_t j = coordinate(shape, row, axis) + kernel[axis] / 2 - coordinate(shape, column, axis);
        if (j < 0 || j >= kernel[axis]) return Exact();
        tap = tap * kernel[axis] + j;
      }
      return Exact(taps[tap]);
    };
    expect_matrix(convolution(shape, kernel, taps, on_device()), shifted, 1e-6);
  }
}

TEST_P(OperatorsTest, ASparseMatrixMultipliesAndIsSolved) {
  const std::vector<std::int32_t> starts{0, 2, 2, 5, 6};
  const std::vector<std::int32_t> columns{0, 2, 2, 1, 0, 1};
  const std::vector<float> values{2, -1, 3, 1, 0.5, 4};
  const double dense[4][3] = {{2, 0, -1}, {0, 0, 0}, {0.5, 1, 3}, {0, 4, 0}};
  const Operator matrix = sparse_matrix(3, starts, columns, values, on_device());
  expect_matrix(
      matrix, [&](auto row, auto column) { return dense[row][column]; }, 1e-6);

  const auto data = complexes(4);
  std::vector<Complex> x(3), left(3), right(3);
  const Convergence solved = matrix.solve(data, x, Options().set("lambda", 0.7).set("tolerance", 1e-5));
  EXPECT_LT(solved.residuals().back(), 1e-5);
  EXPECT_TRUE(solved.reached_tolerance());
  EXPECT_FALSE(matrix.solve(data, left, Options().set("iterations", 1)).reached_tolerance());
  matrix.normal(x, left);
  for (int i = 0; i < 3; ++i) left[i] += 0.7F * x[i];
  matrix.adjoint(data, right);
  EXPECT_LT(relative_error(left, right), 1e-5);
  EXPECT_THROW(matrix.solve(data, x, {}, [](double) { return false; }), Cancelled);
  expect_refusal([&] { matrix.solve(std::vector<Complex>(4, NAN), x); }, "finite");

  expect_refusal([&] { sparse_matrix(2, starts, columns, values, on_device()); }, "from 0 to 1");
  expect_refusal([&] { sparse_matrix(3, std::span(starts).first(4), columns, values, on_device()); }, "must rise");
}

TEST_P(OperatorsTest, ASolveWithAFieldAndNoRegularisationDoesNotDiverge) {
  SignalModel model({20, 20}, reals(300, -0.5, 0.5));
  model.off_resonance(reals(400, -200, 200), reals(150, 0, 0.02));
  const Operator a = encoding(model, on_device());
  const auto data = complexes(150);
  std::vector<Complex> x(400), fitted(150);
  for (const int iterations : {20, 40, 80, 160}) {
    a.solve(data, x, Options().set("iterations", iterations).set("tolerance", 0));
    a.forward(x, fitted);
    EXPECT_LT(relative_error(fitted, data), 0.02) << iterations;
  }
}

TEST_P(OperatorsTest, DensityWeightsMakeTheAdjointAnInverse) {
  std::vector<float> k = reals(20000, -1, 1);
  for (float& value : k) value *= (0.2F + 0.3F * std::abs(value));
  SignalModel model({15, 12}, k);
  model.weights(density_weights({15, 12}, k, on_device()));
  const std::vector<Complex> image(std::size_t{15} * 12, 1);
  std::vector<Complex> back(image.size());
  encoding(model, on_device()).normal(image, back);
  EXPECT_LT(relative_error(back, image), 0.1);
}

TEST_P(OperatorsTest, AHistogramCountsAndWeighs) {
  const std::vector<float> points{0, 0, 0, 1.9, 0.5, 5, 1.2, 0.1, 4.5, 2, 0, 0, NAN, 0, 0};
  std::vector<std::int32_t> counts(6, -1);
  histogram({2, 1, 3}, {0, 0, 0}, {2, 1, 6}, points, counts, on_device());
  EXPECT_THAT(counts, testing::ElementsAre(1, 0, 0, 0, 0, 2));
  std::vector<double> sums(6, -1);
  histogram({2, 1, 3}, {0, 0, 0}, {2, 1, 6}, points, std::vector<float>{1, 2, 4, 8, 16}, sums, on_device());
  EXPECT_THAT(sums, testing::ElementsAre(1, 0, 0, 0, 0, 6));
  histogram({2, 1, 3}, {0, 0, 0}, {2, 1, 6}, {}, counts, on_device());
  EXPECT_THAT(counts, testing::Each(0));
  expect_refusal([&] { histogram({2, 1, 3}, {0, 0, 0}, {2, 0, 6}, points, counts, on_device()); }, "ends");
}

TEST_P(OperatorsTest, RefusesArraysThatCannotBeMeant) {
  const auto k = reals(20, -0.5, 0.5);
  const auto refuses = [&](const SignalModel& model, const char* cause) {
    expect_refusal([&] { encoding(model, on_device()); }, cause);
  };
  refuses({{4, 4}, reals(20, -3, 3)}, "cycles per voxel");
  refuses({{4, 4}, std::vector<float>(20, NAN)}, "finite");
  refuses({{4, 4, 4}, k}, "3 coordinates");
  refuses({{4, 0}, k}, "extents");
  refuses({{8192, 8192, 8192}, k}, "at most");
  refuses(SignalModel({4, 4}, k).coil_maps(complexes(17)), "multiple of 16");
  refuses(SignalModel({4, 4}, k).coil_maps({}), "multiple of 16");
  refuses(SignalModel({4, 4}, k).coil_maps(std::vector<Complex>(16, NAN)), "finite");
  refuses(SignalModel({4, 4}, k).weights(reals(10, -1, 1)), "negative");
  refuses(SignalModel({4, 4}, k).off_resonance(reals(16, 0, 1), {}), "the times");

  const Operator map = fft({4}, on_device());
  std::vector<Complex> values(12);
  const std::span all(values);
  expect_refusal([&] { map.forward(all.first(5), all.last(5)); }, "multiple of 4");
  expect_refusal([&] { map.forward(all.first(4), all.last(8)); }, "must have 4");
  expect_refusal([&] { map.forward(all.first(8), all.last(8)); }, "overlap");
}

TEST_P(OperatorsTest, ASolveDoesNotDependOnTheScaleOfItsData) {
  const Operator model = encoding({{12, 10}, reals(600, -0.5F, 0.5F)}, on_device());
  const std::vector<Complex> data = complexes(model.output_size());
  const auto solved = [&](float scale, bool is_sparse) {
    std::vector<Complex> scaled = data;
    for (Complex& value : scaled) value *= scale;
    std::vector<Complex> x(model.input_size());
    model.solve(scaled, x,
                Options().set("regularizer", is_sparse ? "tv" : "l2").set("lambda", is_sparse ? scale : 10.0F));
    for (Complex& value : x) value /= scale;
    return x;
  };
  for (const bool is_sparse : {false, true}) {
    const std::vector<Complex> usual = solved(1, is_sparse);
    for (const float scale : {0x1p-100F, 0x1p-83F, 0x1p-62F, 0x1p-45F, is_sparse ? 0x1p45F : 0x1p70F}) {
      const std::vector<Complex> x = solved(scale, is_sparse);
      for (std::size_t i = 0; i < x.size(); ++i) ASSERT_LT(std::abs(x[i] - usual[i]), 2e-4F) << scale;
    }
  }
}

}  // namespace
}  // namespace mrirecon::test
