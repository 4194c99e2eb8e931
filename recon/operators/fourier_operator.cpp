#include "recon/operators/fourier_operator.hpp"

#include <algorithm>

#include "primitives/algebra/algebra_bodies.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {
namespace {

Axes sample_axes(const Fourier& transform, Index channels) {
  return {{axis::sample, transform.sampling().size()}, {axis::coil, channels}};
}

class DensityNode final : public OperatorNode {
 public:
  DensityNode(const std::shared_ptr<Fourier>& transform, Index channels, bool is_root)
      : OperatorNode(transform->device(), sample_axes(*transform, channels), sample_axes(*transform, channels)),
        transform_(transform),
        is_root_(is_root) {
    resources = {transform};
  }

  void apply(const Application& a) const override {
    const float* weights = is_root_ ? transform_->root_weights() : transform_->device_weights();
    const Index size = domain.extent(axis::sample);
    const Index channels = domain.extent(axis::coil);
    if (device.is_cpu())
      return for_each(device, size, channels, algebra::MultiplyByWeights<false>{weights, 1, a.in, a.out});
    device.copy(a.out, a.in, size * channels * sizeof(Complex));
    for_each(device, size, channels, vector::Weigh{a.out, weights});
  }

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    if (along != axis::coil) return OperatorNode::part(along, first, count);
    return make_operator<DensityNode>(transform_, count, is_root_);
  }

 private:
  std::shared_ptr<Fourier> transform_;
  bool is_root_;
};

class SamplingKernel final : public ToeplitzKernels {
 public:
  explicit SamplingKernel(const std::shared_ptr<Fourier>& transform) : transform_(transform) {
    describe_kernels(*this, transform);
  }

  void load(Toeplitz& plan, Index first) override {
    plan.set_kernel(first, transform_->kernel_maker(plan.grid())(nullptr));
  }

  [[nodiscard]] Footprint loading_footprint(const Shape& grid) const override {
    return transform_->kernel_footprint(grid).applied(1).released();
  }

 private:
  std::shared_ptr<Fourier> transform_;
};

}  // namespace

void describe_kernels(ToeplitzKernels& kernels, const std::shared_ptr<Fourier>& transform) {
  kernels.shape = transform->sampling().shape;
  kernels.coupling = transform->coupling();
  kernels.pairs_at_once = transform->settings().channels_at_once;
  kernels.resources.push_back(transform);
}

FourierNode::FourierNode(const std::shared_ptr<Fourier>& plan, Index coils, Weighted weighting)
    : OperatorNode(plan->device(), Axes::of(plan->sampling().shape).with(axis::coil, coils), sample_axes(*plan, coils)),
      transform(plan),
      channels(coils),
      weighted(weighting) {
  resources = {plan};
}

std::array<const float*, 2> FourierNode::factors() const {
  return {weighted == Weighted::yes ? transform->root_weights() : nullptr, transform->basis()};
}

void FourierNode::apply(const Application& a) const {
  const Index image = voxels(transform->sampling().shape);
  const Index size = range.extent(axis::sample);
  for (Index first = 0; first < channels; first += transform->channels_at_once()) {
    const Index count = std::min(transform->channels_at_once(), channels - first);
    if (a.side == Side::forward) {
      sum({a.side, a.in + first * image, a.out + first * size, a.scratch}, count);
      for (const float* each : factors()) {
        if (each != nullptr) for_each(device, size, count, vector::Weigh{a.out + first * size, each});
      }
      continue;
    }
    const Complex* samples = a.in + first * size;
    for (const float* each : factors()) {
      if (each == nullptr) continue;
      Complex* weighed = a.scratch + aligned(sum_scratch(count));
      samples == weighed ? for_each(device, size, count, vector::Weigh{weighed, each})
                         : for_each(device, size, count, algebra::MultiplyByWeights<false>{each, 1, samples, weighed});
      samples = weighed;
    }
    sum({a.side, samples, a.out + first * image, a.scratch}, count);
  }
}

Index FourierNode::scratch(Side side, bool /*add*/) const {
  const Index count = std::min(transform->channels_at_once(), channels);
  const bool has_factors = weighted == Weighted::yes || transform->settings().basis != VoxelBasis::point;
  return aligned(sum_scratch(count)) + (side == Side::adjoint && has_factors ? count * range.extent(axis::sample) : 0);
}

void FourierNode::sum(const Application& a, Index count) const {
  a.side == Side::forward ? transform->forward(a.in, a.out, count) : transform->adjoint(a.in, a.out, count);
}

double FourierNode::seconds() const { return static_cast<double>(channels) * transform->seconds(); }

LinearOperator FourierNode::with_channels(Index count) const { return fourier(transform, count, weighted); }

LinearOperator FourierNode::part(std::string_view along, Index first, Index count) const {
  return along == axis::coil ? with_channels(count) : OperatorNode::part(along, first, count);
}

std::shared_ptr<ToeplitzKernels> FourierNode::kernels() const { return std::make_shared<SamplingKernel>(transform); }

std::optional<LinearOperator> FourierNode::sandwich(const LinearOperator* middle) const {
  if (middle != nullptr || weighted == Weighted::no || !is_toeplitz(transform->settings().method)) return {};
  const std::shared_ptr<ToeplitzKernels> made = kernels();
  return made ? std::optional(toeplitz_operator(device, made, {axis::coil, channels})) : std::nullopt;
}

LinearOperator fourier(const std::shared_ptr<Fourier>& transform, Index channels, Weighted weighted) {
  return make_operator<FourierNode>(transform, channels, weighted);
}

LinearOperator density_compensation(const std::shared_ptr<Fourier>& transform, Index channels) {
  return make_operator<DensityNode>(transform, channels, false);
}

LinearOperator root_density_compensation(const std::shared_ptr<Fourier>& transform, Index channels) {
  return make_operator<DensityNode>(transform, channels, true);
}

}  // namespace mrirecon
