#include <limits>
#include <numeric>

#include "primitives/sparse/sparse.hpp"

namespace mrirecon {

CsrMatrix::CsrMatrix(Device& device, Index row_count, Index column_count, Index entries)
    : rows(row_count), columns(column_count) {
  if (std::max({rows, columns, entries}) >= std::numeric_limits<std::int32_t>::max()) {
    throw Error("a sparse matrix of {} x {} with {} entries is past the limit of 2^31 for each", rows, columns,
                entries);
  }
  row_starts = Buffer<std::int32_t>(device, rows + 1);
  column_of = Buffer<std::int32_t>(device, entries);
  values = Buffer<float>(device, entries);
}

CsrMatrix::CsrMatrix(Device& device, Index column_count, std::span<const std::int32_t> starts,
                     std::span<const std::int32_t> indices, std::span<const float> numbers)
    : CsrMatrix(device, std::ssize(starts) - 1, column_count, std::ssize(numbers)) {
  device.copy(row_starts.data(), starts.data(), row_starts.bytes());
  device.copy(column_of.data(), indices.data(), column_of.bytes());
  device.copy(values.data(), numbers.data(), values.bytes());
}

CsrMatrix transposed(Device& device, const CsrMatrix& matrix) {
  const auto starts = matrix.row_starts.to_host();
  const auto columns = matrix.column_of.to_host();
  const auto values = matrix.values.to_host();
  // Counted two places along and filled one place along, which leaves each row's start in its own place.
  std::vector<std::int32_t> next(matrix.columns + 2);
  for (const std::int32_t column : columns) ++next[column + 2];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::int32_t> rows(columns.size());
  std::vector<float> moved(columns.size());
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    for (std::int32_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
      const std::int32_t place = next[columns[entry] + 1]++;
      rows[place] = row;
      moved[place] = values[entry];
    }
  }
  return {device, matrix.rows, std::span(next).first(matrix.columns + 1), rows, moved};
}

}  // namespace mrirecon
