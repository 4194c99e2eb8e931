#include "recon/operators/fourier.hpp"

#include <omp.h>

#include <algorithm>
#include <numbers>
#include <set>

#include "primitives/core/error.hpp"
#include "primitives/core/for_each.hpp"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon {
namespace {

/// The coil images or samples that are transformed at once have at most this many elements, unless they are one
/// channel.
/// On the CPU a plain FFT is bound by memory, so each thread takes what stays in its cache.
Index elements_at_once(const Device& device, const Sampling& sampling) {
  constexpr Index most = Index{1} << 24;
  return device.is_cpu() && sampling.is_cartesian() ? std::min(most, (Index{1} << 16) * omp_get_max_threads()) : most;
}

}  // namespace

Fourier::Fourier(Device& device, std::shared_ptr<const Sampling> sampling, Index channels,
                 const FourierSettings& settings)
    : device_(device),
      sampling_(std::move(sampling)),
      settings_(settings),
      channels_at_once_(std::clamp<Index>(
          elements_at_once(device, *sampling_) / std::max(voxels(sampling_->shape), sampling_->size()), 1,
          std::min(channels, settings.channels_at_once))) {}

void Fourier::resample(const std::shared_ptr<const Sampling>& /*sampling*/) {
  throw Error("only a transform along a trajectory can take other samples");
}

std::vector<float> Fourier::basis_on_host() const {
  std::vector<float> phi(settings_.basis == VoxelBasis::point ? 0 : sampling_->size(), 1);
  for (Index i = 0; i < std::ssize(phi); ++i) {
    const Triple<double> k = sampling_->cycles(i);
    for (int axis = 0; axis < 3; ++axis) {
      const double angle = std::numbers::pi * k[axis] / static_cast<double>(sampling_->shape[axis]);
      if (angle != 0) phi[i] *= static_cast<float>(std::sin(angle) / angle);
    }
  }
  return phi;
}

void Fourier::set_weights(Buffer<float> weights) {
  weights_ = std::move(weights);
  roots_ = Buffer<float>(device_, weights_.size());
  for_each(device_, roots_.size(), 1, encoding::RootOf{weights_.data(), roots_.data()});
  if (settings_.basis != VoxelBasis::point) basis_ = to_device(device_, basis_on_host());
  if (!sampling_->times_s.empty()) times_ = to_device(device_, sampling_->times_s);
}

Footprint Fourier::weights_footprint() const {
  const bool is_timed = sampling_->outline() != nullptr ? sampling_->outline()->is_timed : !sampling_->times_s.empty();
  const Index arrays = 1 + (is_timed ? 1 : 0) + (settings_.basis == VoxelBasis::point ? 0 : 1);
  return held<float>(arrays * sampling_->size()) + on_host<float>(sampling_->size());
}

void FourierPlanner::configure(const FourierSettings& settings) {
  if (settings != std::exchange(settings_, settings)) kept_.clear();
}

std::shared_ptr<Fourier> FourierPlanner::transform_of(const Frame& frame) {
  const auto found = std::ranges::find_if(kept_, [&](const auto& kept) {
    return frame.sampling.get() == &kept->sampling() || *frame.sampling == kept->sampling();
  });
  if (found != kept_.end()) return *found;
  const auto make = frame.sampling->is_cartesian() ? make_cartesian_fourier : make_trajectory_fourier;
  return kept_.emplace_back(make(device_, frame.sampling, frame.channels, settings_));
}

std::vector<std::shared_ptr<Fourier>> FourierPlanner::plan(std::span<const Frame> frames) {
  if (frames.front().channels != std::exchange(channels_, frames.front().channels)) kept_.clear();
  std::vector<std::shared_ptr<Fourier>> plans;
  std::set<std::shared_ptr<Fourier>> used;
  for (const Frame& frame : frames) {
    used.insert(plans.emplace_back(transform_of(frame)));
    for (const Frame& shot : frame.shots) used.insert(transform_of(shot));
  }
  std::erase_if(kept_, [&](const auto& kept) { return !used.contains(kept); });
  return plans;
}

Footprint FourierPlanner::footprint() const {
  double bytes = 0;
  for (const auto& plan : kept_) bytes += plan->footprint().kept;
  return {bytes, bytes};
}

}  // namespace mrirecon
