#include "recon/encoding/encoding.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/encoding/coil_bodies.hpp"

namespace mrirecon {

Encoding::Encoding(Device& device, std::vector<std::shared_ptr<Fourier>> fourier, const Complex* maps, Index channels,
                   Index sets)
    : device_(device),
      fourier_(std::move(fourier)),
      maps_(maps),
      channels_(channels),
      sets_(sets),
      shape_(fourier_.front()->sampling().shape),
      size_(voxels(shape_)) {
  Index run = 0;
  Index samples = 0;
  for (const auto& each : fourier_) {
    run = std::max(run, each->run());
    samples = std::max(samples, each->run() * each->sampling().size());
  }
  images_ = Buffer<Complex>(device, run * size_);
  samples_ = Buffer<Complex>(device, samples);
}

void Encoding::for_each_run(Index frame, const std::function<void(Index, Index)>& step) const {
  const Index run = fourier_[frame]->run();
  for (Index first = 0; first < channels_; first += run) step(first, std::min(run, channels_ - first));
}

void Encoding::encode_run(Index frame, const Complex* image, Index first, Index count) {
  for_each(device_, size_, count,
           encoding::ApplyMaps{maps_ + first * size_, image, sets_, size_, channels_ * size_, images_.data()});
  Fourier& transform = *fourier_[frame];
  transform.forward(images_.data(), samples_.data(), count);
  if (transform.basis() != nullptr) {
    for_each(device_, transform.sampling().size(), count, vector::Weigh{samples_.data(), transform.basis()});
  }
}

void Encoding::add_run(Index frame, Index first, Index count, Complex* image) {
  Fourier& transform = *fourier_[frame];
  for_each(device_, transform.sampling().size(), count, vector::Weigh{samples_.data(), transform.adjoint_weights()});
  transform.adjoint(samples_.data(), images_.data(), count);
  for (Index set = 0; set < sets_; ++set) {
    for_each(device_, size_, 1,
             encoding::AddChannels{maps_ + (set * channels_ + first) * size_, images_.data(), size_, count,
                                   image + set * size_});
  }
}

void Encoding::forward(Index frame, const Complex* image, Complex* samples) {
  const Index size = fourier_[frame]->sampling().size();
  for_each_run(frame, [&](Index first, Index count) {
    encode_run(frame, image, first, count);
    device_.copy(samples + first * size, samples_.data(), count * size * sizeof(Complex));
  });
}

void Encoding::adjoint(Index frame, const Complex* samples, Complex* image) {
  const Index size = fourier_[frame]->sampling().size();
  device_.zero(image, unknowns() * sizeof(Complex));
  for_each_run(frame, [&](Index first, Index count) {
    device_.copy(samples_.data(), samples + first * size, count * size * sizeof(Complex));
    add_run(frame, first, count, image);
  });
}

Buffer<Complex> Encoding::adjoint(std::span<const Frame> data) {
  Buffer<Complex> x(device_, frames() * unknowns());
  for (Index frame = 0; frame < frames(); ++frame)
    adjoint(frame, data[frame].samples.data(), x.data() + frame * unknowns());
  return x;
}

void Encoding::embed_toeplitz() {
  if (sets_ > 1) return;
  Toeplitz::Spec spec{shape_, {}, channels_, 1, frames()};
  for (const auto& each : fourier_) {
    spec.kernels_per_item = spec.kernels_per_item || each != fourier_.front();
    for (int axis = 0; axis < 3; ++axis) spec.coupling[axis] = std::max(spec.coupling[axis], each->coupling()[axis]);
  }
  toeplitz_ = plan_toeplitz(device_, spec);
  for (Index i = 0; i < spec.kernels(); ++i) toeplitz_->set_kernel(i, fourier_[i]->kernel(toeplitz_->grid()).data());
}

void Encoding::normal(const Complex* x, Complex* y) {
  if (toeplitz_) return toeplitz_->apply({maps_}, x, y);
  device_.zero(y, frames() * unknowns() * sizeof(Complex));
  for (Index frame = 0; frame < frames(); ++frame) {
    for_each_run(frame, [&](Index first, Index count) {
      encode_run(frame, x + frame * unknowns(), first, count);
      add_run(frame, first, count, y + frame * unknowns());
    });
  }
}

}  // namespace mrirecon
