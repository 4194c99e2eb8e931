#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "mrirecon/base.hpp"

// Operators on the caller's own arrays.
//
// Every function here that takes options takes `threads`, and `device`: "cpu" by default, "cuda:N", or "cuda" for GPU
// 0. On the CPU, arrays are in the host's memory. On a GPU, an array in its memory is used where it is, and one in the
// host's is copied. Arrays that describe an operator are copied while it is made, and must be complete by then.
namespace mrirecon::v1 {

/// How a solve went. Of several operands, this is the one that ended furthest from its solution.
class MRIRECON_API Convergence {
 public:
  /// After each iteration, relative to the right-hand side.
  [[nodiscard]] std::vector<float> residuals() const;
  [[nodiscard]] bool reached_tolerance() const;

 private:
  friend struct Access;
  struct State;
  Convergence() = default;
  std::shared_ptr<const State> state_;
};

/// A linear map A between complex arrays. Its copies share one plan, which serves one call at a time.
class MRIRECON_API Operator {
 public:
  [[nodiscard]] std::int64_t input_size() const;
  [[nodiscard]] std::int64_t output_size() const;
  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string device() const;

  /// A, its adjoint, and the adjoint after A. `in` may hold any whole number of operands, one after another, and `out`
  /// has room for exactly as many. The two are aligned to 8 bytes, and do not overlap.
  void forward(std::span<const Complex> in, std::span<Complex> out, Stream stream = {}) const;
  void adjoint(std::span<const Complex> in, std::span<Complex> out, Stream stream = {}) const;
  void normal(std::span<const Complex> in, std::span<Complex> out, Stream stream = {}) const;

  /// Minimises |A x - data|^2 plus lambda times a penalty, from zero, for each operand. The options are `lambda` (0),
  /// `regularizer`, `iterations` and `tolerance` (0.0003) alone.
  ///
  /// With `l2`, the default, that is normal(x) + lambda x = adjoint(data). It, `smooth` and `spectrum` take up to 60
  /// conjugate gradients. `wavelet`, `tv` and a denoiser take up to 200 steps of FISTA, and the misfit counts half. If
  /// the convolution that stands for the normal operator lets the solution diverge, it is solved again through the
  /// samples.
  Convergence solve(std::span<const Complex> data, std::span<Complex> x, const Options& options = {},
                    const Progress& progress = {}, Stream stream = {}) const;
  /// The same with `b` in place of adjoint(data).
  Convergence solve_normal(std::span<const Complex> b, std::span<Complex> x, const Options& options = {},
                           const Progress& progress = {}, Stream stream = {}) const;

 private:
  friend struct Access;
  struct State;
  Operator() = default;
  std::shared_ptr<State> state_;
};

/// How an image becomes samples:
///
///     d[c, m] = sum over voxels n of  S[c, n] x[n] exp(-2 pi i (k[m] . (n - floor(N / 2)) + f[n] t[m]))
class MRIRECON_API SignalModel {
 public:
  /// k is [sample][axis], with a column for each axis of the image, in cycles per voxel: from -0.5 to 0.5.
  SignalModel(const Shape& image, std::vector<float> trajectory);

  /// S is [coil][voxel]. By default there is one coil, of ones.
  SignalModel& coil_maps(std::vector<Complex> maps);
  /// The same from memory that is not copied yet, and so must last until the operator is made. It may be a GPU's.
  SignalModel& borrow_coil_maps(std::span<const Complex> maps);
  /// f for each voxel, and t for each sample, from the moment at which the image has its phase.
  SignalModel& off_resonance(std::vector<float> field_hz, std::vector<float> times_s);
  /// A weight W for each sample, none negative. The adjoint then is A^H W, and the normal operator A^H W A.
  SignalModel& weights(std::vector<float> weights);

 private:
  friend struct Access;
  struct State;
  std::shared_ptr<const State> state_;
};

/// From images to samples [coil][sample]. Further options: `accuracy`, and `fourier`, which is `toeplitz` (a NUFFT,
/// with the normal operator as a convolution), `nufft`, `sparse` or `exact`.
MRIRECON_API Operator encoding(const SignalModel& model, const Options& options = {});

/// The share of k-space that each sample stands for. With these weights the adjoint is a gridding reconstruction.
MRIRECON_API std::vector<float> density_weights(const Shape& image, std::span<const float> trajectory,
                                                const Options& options = {});

/// The discrete Fourier transform, with index 0 as the origin on both sides, and not normalised.
MRIRECON_API Operator fft(const Shape& shape, const Options& options = {});

/// out[n] = sum over j of  taps[j] in[n + floor(kernel / 2) - j], with zeros outside.
MRIRECON_API Operator convolution(const Shape& shape, const Shape& kernel, std::span<const Complex> taps,
                                  const Options& options = {});

/// A real matrix in compressed sparse rows. `row_starts` has one more element than there are rows.
MRIRECON_API Operator sparse_matrix(std::int64_t columns, std::span<const std::int32_t> row_starts,
                                    std::span<const std::int32_t> column_indices, std::span<const float> values,
                                    const Options& options = {});

/// Counts points [point][3] in equal bins between `low` and `high`, and leaves out the others. One within rounding of
/// an edge may fall on either side. This waits on the host for its result.
MRIRECON_API void histogram(const std::array<std::int64_t, 3>& bins, const std::array<float, 3>& low,
                            const std::array<float, 3>& high, std::span<const float> points,
                            std::span<std::int32_t> counts, const Options& options = {}, Stream stream = {});
/// The same, summing a weight for each point.
MRIRECON_API void histogram(const std::array<std::int64_t, 3>& bins, const std::array<float, 3>& low,
                            const std::array<float, 3>& high, std::span<const float> points,
                            std::span<const float> weights, std::span<double> sums, const Options& options = {},
                            Stream stream = {});

}  // namespace mrirecon::v1
