#include <algorithm>

#include "operator_state.hpp"
#include "primitives/algebra/elementary.hpp"
#include "primitives/histogram/histogram.hpp"

namespace mrirecon::v1 {
namespace {

CsrMatrix checked_matrix(Device& device, Index columns, std::span<const std::int32_t> row_starts,
                         std::span<const std::int32_t> column_indices, std::span<const float> values) {
  if (columns < 1 || row_starts.size() < 2) throw Error("a sparse matrix must have a row and a column");
  check_size("the values", values.size(), std::ssize(column_indices));
  const auto starts = fetch<std::int32_t>(device, row_starts);
  const auto indices = fetch<std::int32_t>(device, column_indices);
  if (starts.front() != 0 || starts.back() != std::ssize(values) || !std::ranges::is_sorted(starts))
    throw Error("the rows' starts must rise from 0 to the number of values");
  if (std::ranges::any_of(indices, [&](std::int32_t index) { return index < 0 || index >= columns; }))
    throw Error(fmt::format("the column indices must be from 0 to {}", columns - 1));
  return {device, columns, starts, indices, fetch<float>(device, values)};
}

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
  return wrap_operator(options, {}, [&](OperatorState& state) {
    return OperatorState::Forms::of(fft_operator(*state.device, checked_shape(shape)));
  });
}

Operator convolution(const Shape& shape, const Shape& kernel, std::span<const Complex> taps, const Options& options) {
  if (kernel.size() != shape.size()) throw Error("the kernel must have as many axes as the arrays");
  return wrap_operator(options, {}, [&](OperatorState& state) {
    const mrirecon::Shape extents = checked_shape(kernel);
    check_size("the taps", taps.size(), voxels(extents));
    return OperatorState::Forms::of(convolution_operator(
        *state.device, {checked_shape(shape), true, extents, fetch<mrirecon::Complex>(*state.device, taps)}));
  });
}

Operator sparse_matrix(std::int64_t columns, std::span<const std::int32_t> row_starts,
                       std::span<const std::int32_t> column_indices, std::span<const float> values,
                       const Options& options) {
  return wrap_operator(options, {}, [&](OperatorState& state) {
    Device& device = *state.device;
    const LinearOperator several = sparse_operator(
        device, checked_matrix(device, columns, row_starts, column_indices, values), OperatorState::operands_at_once);
    OperatorState::Forms forms = OperatorState::Forms::of(several.part("vector", 0, 1));
    forms.several = several;
    return forms;
  });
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
