#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// A matrix on the host whose columns are contiguous, and lie `stride` elements apart.
template <class T>
struct Columns {
  T* data;
  Index stride;
};

/// The most terms that `multiply_dense` sums in one pass.
inline constexpr Index dense_terms_at_once = 256;

/// out = left * right, for `rows` x `terms` and `terms` x `columns`, on the calling thread and without allocating. It
/// suits a right factor that fits the cache. Up to `dense_terms_at_once` terms, `out` may be `left`.
void multiply_dense(Columns<const Complex> left, Columns<const Complex> right, Index rows, Index terms, Index columns,
                    Columns<Complex> out);

}  // namespace mrirecon
