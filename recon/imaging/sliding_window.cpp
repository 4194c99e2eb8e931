#include "recon/imaging/sliding_window.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/channels.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/density.hpp"
#include "recon/live/live_bodies.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {
namespace {

/// The frames over which the maps forget.
constexpr Index map_memory = 8;

float gain_for(const Frame& frame) {
  float largest = 0;
  for (const Complex value : std::span(frame.samples.data(), frame.channels * frame.size()))
    largest = std::max({largest, std::abs(value.re), std::abs(value.im)});
  return std::isnormal(largest) ? 1 / largest : 1;
}

/// Keeps the few cycles over which sensitivities vary.
std::vector<float> low_pass(const Shape& shape) {
  constexpr double cycles = 7;
  std::vector<float> gains(voxels(shape));
  for (Index cell = 0; cell < voxels(shape); ++cell) {
    const double radius =
        std::hypot(signed_frequency(cell % shape.x, shape.x), signed_frequency(cell / shape.x, shape.y)) / cycles;
    gains[cell] = radius < 6 ? static_cast<float>(std::exp(-radius * radius / 2)) : 0;
  }
  return gains;
}

}  // namespace

LiveSolver::LiveSolver(Device& device, const Frame& first, Settings settings)
    : device_(device),
      settings_(std::move(settings)),
      shape_(first.sampling->shape),
      size_(voxels(shape_)),
      channels_(settings_.mixer.outputs),
      gain_(gain_for(first)),
      nufft_(plan_nufft(device, {shape_, first.sampling->trajectory(), settings_.accuracy, channels_})),
      toeplitz_(plan_toeplitz(device, {shape_, {Coupling::padded, Coupling::padded, Coupling::padded}, channels_})),
      spread_(device, shape_, toeplitz_->grid()),
      fft_(plan_fft(device, volume_transform(shape_, channels_))),
      blur_(to_device(device, low_pass(shape_))),
      solver_(device, size_, 1, {settings_.iterations, 0}),
      mean_coils_(device, channels_ * size_),
      maps_(device, channels_ * size_),
      image_(device, size_),
      right_(device, size_),
      change_(device, size_) {
  for (Complex& weight : settings_.mixer.weights) weight = weight * gain_;
  mixer_ = to_device(device, settings_.mixer.weights);
  const auto blank = [&] {
    return Gridded{Buffer<Complex>(device, channels_ * size_), Buffer<float>(device, voxels(toeplitz_->grid()))};
  };
  std::generate_n(std::back_inserter(window_), settings_.window, blank);
  summed_ = blank();
  restart();
  solver_.set_shifts(std::vector{settings_.lambda});
  update_ = plan_replay(device, {[this] { update_image(); }});
}

void LiveSolver::restart() {
  frames_ = 0;
  mean_coils_.zero();
  image_.zero();
}

double LiveSolver::predict_bytes(const Shape& shape, Index channels, Index window) {
  return sizeof(Complex) * static_cast<double>(voxels(shape)) * static_cast<double>((window + 18) * (channels + 4));
}

void LiveSolver::grid(const Frame& frame, Gridded& gridded) {
  const Trajectory& points = frame.sampling->trajectory();
  const Buffer<float> weights = to_device(device_, density_weights(device_, shape_, points));
  nufft_->move_points(points);
  const Buffer<Complex> stored(device_, std::span(frame.samples.data(), frame.channels * frame.size()));
  Buffer<Complex> samples(device_, channels_ * frame.size());
  for_each(device_, frame.size(), channels_,
           live::Prepare{stored.data(), mixer_.data(), weights.data(), frame.size(), frame.channels,
                         settings_.conjugate ? -1.0F : 1.0F, samples.data()});
  nufft_->adjoint(samples.data(), gridded.coils.data(), channels_);
  const float* kernel = spread_.kernel(to_device(device_, points), weights.data(), nullptr,
                                       [this](const Complex* from, Complex* to) { nufft_->adjoint(from, to, 1); });
  device_.copy(gridded.kernel.data(), kernel, gridded.kernel.bytes());
}

/// Solves for the change: (A^H A + lambda) change = A^H d - (A^H A + lambda) image.
void LiveSolver::update_image() {
  device_.copy(maps_.data(), mean_coils_.data(), maps_.bytes());
  fft_->execute(maps_.data(), Direction::forward);
  for_each(device_, size_, channels_, vector::Weigh{maps_.data(), blur_.data()});
  fft_->execute(maps_.data(), Direction::inverse);
  normalise_channels(device_, maps_.data(), size_, channels_);

  const auto normal = [this](const Complex* x, Complex* y) { toeplitz_->apply({maps_.data()}, x, y); };
  normal(image_.data(), right_.data());
  for_each(device_, size_, 1,
           vector::Blend<Complex>{right_.data(), -1, image_.data(), -settings_.lambda, right_.data()});
  add_channels(device_, maps_.data(), summed_.coils.data(), size_, channels_, right_.data());
  solver_.queue(normal, right_.data(), change_.data());
  for_each(device_, size_, 1, vector::Blend<Complex>{image_.data(), 1, change_.data(), 1, image_.data()});
}

std::vector<Complex> LiveSolver::solve(const Frame& frame) {
  Gridded& newest = window_[frames_++ % settings_.window];
  grid(frame, newest);
  const float fresh = 1 / static_cast<float>(std::min(frames_, map_memory));
  for_each(device_, mean_coils_.size(), 1,
           vector::Blend<Complex>{mean_coils_.data(), 1 - fresh, newest.coils.data(), fresh, mean_coils_.data()});
  const Index held = std::min(frames_, settings_.window);
  const float share = 1 / static_cast<float>(held);
  for (Index f = 0; f < held; ++f) {
    const Gridded& so_far = f == 0 ? window_[f] : summed_;
    const float keep = f == 0 ? 0 : 1;
    for_each(device_, summed_.coils.size(), 1,
             vector::Blend<Complex>{so_far.coils.data(), keep, window_[f].coils.data(), share, summed_.coils.data()});
    for_each(device_, summed_.kernel.size(), 1,
             vector::Blend<float>{so_far.kernel.data(), keep, window_[f].kernel.data(), share, summed_.kernel.data()});
  }
  toeplitz_->set_kernel(0, summed_.kernel.data());
  update_->run();

  std::vector<Complex> image = image_.to_host();
  for (Complex& value : image) value = value * ((1 + settings_.lambda) / gain_);
  if (!all_finite(image)) {
    throw Error("a frame came out not finite; check the scale of the samples");
  }
  return image;
}

}  // namespace mrirecon
