#pragma once

#include <cstdint>

#include "primitives/core/buffer.hpp"
#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"

namespace mrirecon {

/// A real matrix in compressed sparse rows, on the device, with fewer than 2^31 entries.
struct CsrMatrix {
  CsrMatrix() = default;
  /// Allocates, and leaves the arrays for the caller to fill.
  CsrMatrix(Device& device, Index row_count, Index column_count, Index entries);
  /// Copies the arrays, which are on the host.
  CsrMatrix(Device& device, Index column_count, std::span<const std::int32_t> starts,
            std::span<const std::int32_t> indices, std::span<const float> numbers);

  static Footprint footprint(Index row_count, Index entries) {
    return held<std::int32_t>(row_count + 1 + entries) + held<float>(entries);
  }

  Index rows = 0;
  Index columns = 0;
  /// One more than there are rows.
  Buffer<std::int32_t> row_starts;
  Buffer<std::int32_t> column_of;
  Buffer<float> values;
};

/// Sorts on the host.
CsrMatrix transposed(Device& device, const CsrMatrix& matrix);

/// The product of a sparse real matrix with complex vectors.
class SparseProduct : public Plan {
 public:
  struct Spec {
    /// Must outlive the plan.
    const CsrMatrix* matrix;
    /// Whether a few rows may be hundreds of times longer than the rest.
    bool skewed = false;

    [[nodiscard]] Index mean_row() const { return matrix->values.size() / std::max<Index>(matrix->rows, 1); }
    [[nodiscard]] Problem problem() const {
      return {skewed            ? "skewed"
              : mean_row() > 16 ? "long rows"
                                : "short rows",
              static_cast<double>(matrix->values.size())};
    }
  };
  static constexpr const char* primitive_name = "sparse";

  /// y = scale A x, or y += that. Device arrays, channel after channel.
  virtual void multiply(const Complex* x, Complex* y, Index channels, float scale, bool add) = 0;
};

std::unique_ptr<SparseProduct> plan_sparse_product(Device& device, const SparseProduct::Spec& spec);

}  // namespace mrirecon
