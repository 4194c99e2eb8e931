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
  CsrMatrix result(device, matrix.columns, matrix.rows, std::ssize(moved));
  device.copy(result.row_starts.data(), next.data(), result.row_starts.bytes());
  device.copy(result.column_of.data(), rows.data(), result.column_of.bytes());
  device.copy(result.values.data(), moved.data(), result.values.bytes());
  return result;
}

}  // namespace mrirecon
