#include <algorithm>

#include "operator_state.hpp"
#include "primitives/convolution/convolution.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/histogram/histogram.hpp"
#include "primitives/sparse/sparse.hpp"

namespace mrirecon::v1 {
namespace {

class FftOperator final : public OperatorState {
 public:
  FftOperator(const mrirecon::Shape& shape, const Options& options)
      : OperatorState({options, {}}), plan_(plan_fft(*device, volume_transform(shape, 1))) {
    input_size = output_size = voxels(shape);
  }

  void forward(const Value* in, Value* out, Index count) override { transform(in, out, count, Direction::forward); }
  void adjoint(const Value* in, Value* out, Index count) override { transform(in, out, count, Direction::inverse); }

 private:
  void transform(const Value* in, Value* out, Index count, Direction direction) {
    device->copy(out, in, count * input_size * sizeof(Value));
    for (Index i = 0; i < count; ++i) plan_->execute(out + i * input_size, direction);
  }

  std::unique_ptr<Fft> plan_;
};

/// The kernel turned about its centre and conjugated. An even extent grows by one, to keep the centre where it is.
Convolution::Spec adjoint_of(const Convolution::Spec& spec) {
  const mrirecon::Shape kernel{spec.kernel.x | 1, spec.kernel.y | 1, spec.kernel.z | 1};
  std::vector<mrirecon::Complex> taps(voxels(kernel));
  for (Index i = 0; i < voxels(spec.kernel); ++i) {
    const mrirecon::Shape at = position_in(spec.kernel, i);
    taps[taps.size() - 1 - flat_index(kernel, at.x, at.y, at.z)] = {spec.taps[i].re, -spec.taps[i].im};
  }
  return {spec.shape, true, kernel, std::move(taps)};
}

class ConvolutionOperator final : public OperatorState {
 public:
  ConvolutionOperator(const mrirecon::Shape& shape, const mrirecon::Shape& kernel, std::span<const Complex> taps,
                      const Options& options)
      : OperatorState({options, {}}) {
    check_size("the taps", taps.size(), voxels(kernel));
    input_size = output_size = voxels(shape);
    const Convolution::Spec spec{shape, true, kernel, fetch<Value>(*device, taps)};
    forward_ = plan_convolution(*device, spec);
    adjoint_ = plan_convolution(*device, adjoint_of(spec));
  }

  void forward(const Value* in, Value* out, Index count) override { apply(*forward_, in, out, count); }
  void adjoint(const Value* in, Value* out, Index count) override { apply(*adjoint_, in, out, count); }

 private:
  void apply(Convolution& plan, const Value* in, Value* out, Index count) const {
    for (Index i = 0; i < count; ++i) plan.apply(&in[i * input_size].re, &out[i * input_size].re);
  }

  std::unique_ptr<Convolution> forward_;
  std::unique_ptr<Convolution> adjoint_;
};

class SparseOperator final : public OperatorState {
 public:
  SparseOperator(Index columns, std::span<const std::int32_t> row_starts, std::span<const std::int32_t> column_indices,
                 std::span<const float> values, const Options& options)
      : OperatorState({options, {}}) {
    input_size = columns;
    output_size = std::ssize(row_starts) - 1;
    if (input_size < 1 || output_size < 1) throw Error("a sparse matrix must have a row and a column");
    check_size("the values", values.size(), std::ssize(column_indices));
    const auto starts = fetch<std::int32_t>(*device, row_starts);
    const auto indices = fetch<std::int32_t>(*device, column_indices);
    if (starts.front() != 0 || starts.back() != std::ssize(values) || !std::ranges::is_sorted(starts))
      throw Error("the rows' starts must rise from 0 to the number of values");
    if (std::ranges::any_of(indices, [&](std::int32_t index) { return index < 0 || index >= columns; }))
      throw Error(fmt::format("the column indices must be from 0 to {}", columns - 1));
    matrix_ = CsrMatrix(*device, columns, starts, indices, fetch<float>(*device, values));
    transposed_ = transposed(*device, matrix_);
    forward_ = plan_sparse_product(*device, {&matrix_});
    adjoint_ = plan_sparse_product(*device, {&transposed_});
  }

  void forward(const Value* in, Value* out, Index count) override { forward_->multiply(in, out, count, 1, false); }
  void adjoint(const Value* in, Value* out, Index count) override { adjoint_->multiply(in, out, count, 1, false); }

 private:
  CsrMatrix matrix_;
  CsrMatrix transposed_;
  std::unique_ptr<SparseProduct> forward_;
  std::unique_ptr<SparseProduct> adjoint_;
};

Histogram::Spec checked_bins(const std::array<std::int64_t, 3>& bins, const std::array<float, 3>& low,
                             const std::array<float, 3>& high) {
  Histogram::Spec spec{checked_shape({bins.begin(), bins.end()}), {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    spec.low[axis] = low[axis];
    spec.bins_per_unit[axis] = static_cast<float>(bins[axis]) / (high[axis] - low[axis]);
    if (!(spec.bins_per_unit[axis] > 0 && std::isfinite(spec.bins_per_unit[axis])))
      throw Error("a histogram's ends must be finite, with the high one above the low one");
  }
  return spec;
}

/// Runs `fill(plan, operands, points, count)`.
template <class Fill>
void fill_histogram(const Histogram::Spec& spec, std::span<const float> points, std::size_t result_size,
                    const Options& options, Stream stream, const Fill& fill) {
  if (points.size() % 3 != 0 || points.size() / 3 > std::numeric_limits<std::int32_t>::max())
    throw Error("the points must have 3 coordinates each, and be fewer than 2^31");
  check_size("the histogram", result_size, voxels(spec.bins));
  Call::run(true, [&](const Call& /*call*/) {
    const Placement placement(options, {});
    const auto plan = plan_histogram(*placement.device, spec);
    Operands operands(*placement.device, stream);
    fill(*plan, operands, operands.input<Triple<float>>(points), std::ssize(points) / 3);
    operands.finish();
  });
}

}  // namespace

Operator fft(const Shape& shape, const Options& options) {
  return make_operator([&] { return std::make_unique<FftOperator>(checked_shape(shape), options); });
}

Operator convolution(const Shape& shape, const Shape& kernel, std::span<const Complex> taps, const Options& options) {
  if (kernel.size() != shape.size()) throw Error("the kernel must have as many axes as the arrays");
  return make_operator([&] {
    return std::make_unique<ConvolutionOperator>(checked_shape(shape), checked_shape(kernel), taps, options);
  });
}

Operator sparse_matrix(std::int64_t columns, std::span<const std::int32_t> row_starts,
                       std::span<const std::int32_t> column_indices, std::span<const float> values,
                       const Options& options) {
  return make_operator(
      [&] { return std::make_unique<SparseOperator>(columns, row_starts, column_indices, values, options); });
}

void histogram(const std::array<std::int64_t, 3>& bins, const std::array<float, 3>& low,
               const std::array<float, 3>& high, std::span<const float> points, std::span<std::int32_t> counts,
               const Options& options, Stream stream) {
  fill_histogram(checked_bins(bins, low, high), points, counts.size(), options, stream,
                 [&](Histogram& plan, Operands& operands, const Triple<float>* at, Index size) {
                   plan.count(at, size, operands.output<std::uint32_t>(counts));
                 });
}

void histogram(const std::array<std::int64_t, 3>& bins, const std::array<float, 3>& low,
               const std::array<float, 3>& high, std::span<const float> points, std::span<const float> weights,
               std::span<double> sums, const Options& options, Stream stream) {
  fill_histogram(checked_bins(bins, low, high), points, sums.size(), options, stream,
                 [&](Histogram& plan, Operands& operands, const Triple<float>* at, Index size) {
                   check_size("the weights", weights.size(), size);
                   const auto* each = operands.input<float>(weights);
                   plan.weigh(at, each, size, operands.output<double>(sums));
                 });
}

}  // namespace mrirecon::v1
