#include "recon/operators/fourier.hpp"

#include <algorithm>

namespace mrirecon {

Index Fourier::channels_at_once(const Shape& shape, Index samples, Index channels) {
  constexpr Index run_elements = Index{1} << 24;
  return std::clamp<Index>(run_elements / std::max(voxels(shape), samples), 1, channels);
}

Fourier::Fourier(Device& device, std::shared_ptr<const Sampling> sampling, Index channels)
    : sampling_(std::move(sampling)),
      run_(channels_at_once(sampling_->shape, sampling_->size(), std::min(channels, device.choices().channel_batch))),
      times_(to_device(device, sampling_->times_s)) {}

Buffer<float> Fourier::set_weights(Device& device, std::vector<float> given, VoxelBasis basis) {
  weights_ = std::move(given);
  if (basis == VoxelBasis::point) {
    adjoint_weights_ = to_device(device, weights_);
    return to_device(device, weights_);
  }
  std::vector<float> phi(weights_.size(), 1);
  for (Index i = 0; i < std::ssize(phi); ++i) {
    const Triple<double> k = sampling_->cycles(i);
    for (int axis = 0; axis < 3; ++axis) {
      const double angle = std::numbers::pi * k[axis] / static_cast<double>(sampling_->shape[axis]);
      if (angle != 0) phi[i] *= static_cast<float>(std::sin(angle) / angle);
    }
  }
  basis_ = to_device(device, phi);
  std::vector<float> weights(phi.size());
  std::ranges::transform(weights_, phi, weights.begin(), std::multiplies<>());
  adjoint_weights_ = to_device(device, weights);
  std::ranges::transform(weights, phi, weights.begin(), std::multiplies<>());
  return to_device(device, weights);
}

std::vector<std::shared_ptr<Fourier>> FourierPlanner::plan(std::span<const Frame> frames) {
  std::erase_if(kept_, [&](const auto& plan) {
    return std::ranges::none_of(frames, [&](const Frame& frame) { return *frame.sampling == plan->sampling(); });
  });
  std::vector<std::shared_ptr<Fourier>> plans;
  for (const Frame& frame : frames) {
    auto plan = std::ranges::find_if(kept_, [&](const auto& kept) { return *frame.sampling == kept->sampling(); });
    if (plan == kept_.end()) {
      const auto make = frame.sampling->cartesian() != nullptr ? plan_cartesian_fourier : plan_nonuniform_fourier;
      plan = kept_.insert(plan, make(device_, frame.sampling, frame.channels, settings_));
    }
    plans.push_back(*plan);
  }
  return plans;
}

}  // namespace mrirecon
