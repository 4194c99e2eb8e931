#include "primitives/tuning/problems.hpp"

#include <random>

namespace mrirecon {

std::vector<float> random_floats(Index size, float low, float high) {
  std::minstd_rand engine(size + 1);
  const float step = (high - low) / static_cast<float>(std::minstd_rand::max());
  std::vector<float> values(size);
  for (float& value : values) value = low + step * static_cast<float>(engine());
  return values;
}

Buffer<Complex> random_complexes(Device& device, Index size) {
  Buffer<Complex> values(device, size);
  device.copy(values.data(), random_floats(2 * size).data(), values.bytes());
  return values;
}

std::vector<KPoint> random_spokes(Index size, bool volume) {
  constexpr Index length = 256;
  const std::vector<float> numbers = random_floats(2 * ceil_div(size, length));
  std::vector<KPoint> points(size);
  for (Index i = 0; i < size; ++i) {
    const float radius = static_cast<float>(i % length) / length - 0.5F;
    const float z = volume ? numbers[i / length * 2] : 0;
    const Complex in_plane = phasor(numbers[i / length * 2 + 1]) * (radius * std::sqrt(std::max(1 - z * z, 0.0F)));
    points[i] = {in_plane.re, in_plane.im, radius * z};
  }
  return points;
}

CsrMatrix neighbour_matrix(Device& device, const Shape& shape) {
  const Index size = voxels(shape);
  const Index plane = shape.x * shape.y;
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  columns.reserve(7 * size);
  for (Index row = 0; row < size; ++row) {
    for (const Index step : {-plane, -shape.x, Index{-1}, Index{0}, Index{1}, shape.x, plane}) {
      columns.push_back(static_cast<std::int32_t>(wrap(row + step, size)));
    }
    starts.push_back(static_cast<std::int32_t>(columns.size()));
  }
  CsrMatrix matrix(device, size, size, 7 * size);
  device.copy(matrix.row_starts.data(), starts.data(), matrix.row_starts.bytes());
  device.copy(matrix.column_of.data(), columns.data(), matrix.column_of.bytes());
  device.copy(matrix.values.data(), random_floats(7 * size).data(), matrix.values.bytes());
  return matrix;
}

}  // namespace mrirecon
