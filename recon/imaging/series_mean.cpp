#include "recon/imaging/series_mean.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/solvers/cg.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/fourier_operator.hpp"

namespace mrirecon {
namespace {

/// The shift is relative to one fully sampled frame. It and the early stop keep the noise down.
ConjugateGradient::Settings mean_settings() { return {1, {12, 0}, {0.01F}}; }

}  // namespace

std::optional<SeriesMean> SeriesMean::of(const LinearOperator& encoding, Index channels_at_once) {
  const std::span<const LinearOperator> blocks = blocks_of(encoding);
  return blocks.size() >= 24 ? std::optional(SeriesMean(blocks, channels_at_once)) : std::nullopt;
}

SeriesMean::SeriesMean(std::span<const LinearOperator> blocks, Index channels_at_once)
    : blocks_(blocks.begin(), blocks.end()),
      channels_at_once_(channels_at_once),
      count_(std::min<Index>(std::ssize(blocks) / 3, 16)),
      first_((std::ssize(blocks) - count_) / 2) {}

LinearOperator SeriesMean::summed_normal() const {
  const auto normal_of = [&](Index f) { return in_batches(blocks_[f].normal(), axis::coil, channels_at_once_); };
  LinearOperator sum = normal_of(first_);
  for (Index f = first_ + 1; f < first_ + count_; ++f) sum = sum + normal_of(f);
  return sum;
}

void SeriesMean::guess(const LinearOperator& normal, const Complex* b, Complex* x) const {
  Device& device = blocks_.front().device();
  const Index size = blocks_.front().domain().elements();
  Buffer<Complex> sum(device, size);
  sum.zero();
  for (Index f = first_; f < first_ + count_; ++f)
    for_each(device, size, 1, vector::Blend<Complex>{sum.data(), 1, b + f * size, 1, sum.data()});
  ConjugateGradient(normal, mean_settings()).solve(sum.data(), x);
  for (Index f = 1; f < std::ssize(blocks_); ++f) device.copy(x + f * size, x, sum.bytes());
}

Footprint SeriesMean::footprint() const {
  const LinearOperator normal = summed_normal();
  const Footprint solving = held<Complex>(normal.domain().elements()) + normal.footprint() +
                            ConjugateGradient::footprint(normal.domain(), mean_settings());
  return solving.applied(mean_settings().stop.iterations).released();
}

}  // namespace mrirecon
