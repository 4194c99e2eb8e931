#include "recon/encoding/fourier.hpp"

#include <algorithm>

namespace mrirecon {

Fourier::Fourier(std::shared_ptr<const Sampling> sampling, Index channels) : sampling_(std::move(sampling)) {
  constexpr Index run_elements = Index{1} << 24;
  run_ = std::clamp<Index>(run_elements / std::max(voxels(sampling_->shape), sampling_->size()), 1, channels);
}

void Fourier::set_weights(Device& device, std::vector<float> weights) {
  weights_ = std::move(weights);
  device_weights_ = to_device(device, weights_);
}

std::vector<std::shared_ptr<Fourier>> FourierPlanner::plan(std::span<const Frame> frames) {
  std::erase_if(kept_, [&](const auto& plan) {
    return std::ranges::none_of(frames, [&](const Frame& frame) { return *frame.sampling == plan->sampling(); });
  });
  std::vector<std::shared_ptr<Fourier>> plans;
  for (const Frame& frame : frames) {
    auto plan = std::ranges::find_if(kept_, [&](const auto& kept) { return *frame.sampling == kept->sampling(); });
    if (plan == kept_.end()) {
      plan = kept_.insert(plan, frame.sampling->cartesian() != nullptr
                                    ? plan_cartesian_fourier(device_, frame.sampling, frame.channels)
                                    : plan_nonuniform_fourier(device_, frame.sampling, frame.channels, accuracy_));
    }
    plans.push_back(*plan);
  }
  return plans;
}

}  // namespace mrirecon
