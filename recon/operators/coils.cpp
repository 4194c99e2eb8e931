#include "recon/operators/coils.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/channels.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/imaging/combination_bodies.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {

Encoding::Encoding(Device& device, std::vector<std::shared_ptr<Fourier>> fourier, const Complex* maps, Index channels,
                   Index sets, OffResonance* field)
    : device_(device),
      fourier_(std::move(fourier)),
      maps_(maps),
      channels_(channels),
      sets_(sets),
      field_(field),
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
  field_ != nullptr ? field_->forward(transform, images_.data(), samples_.data(), count)
                    : transform.forward(images_.data(), samples_.data(), count);
  if (transform.basis() != nullptr) {
    for_each(device_, transform.sampling().size(), count, vector::Weigh{samples_.data(), transform.basis()});
  }
}

void Encoding::add_run(Index frame, Index first, Index count, Complex* image) {
  Fourier& transform = *fourier_[frame];
  for_each(device_, transform.sampling().size(), count, vector::Weigh{samples_.data(), transform.adjoint_weights()});
  field_ != nullptr ? field_->adjoint(transform, samples_.data(), images_.data(), count)
                    : transform.adjoint(samples_.data(), images_.data(), count);
  for (Index set = 0; set < sets_; ++set) {
    add_channels(device_, maps_ + (set * channels_ + first) * size_, images_.data(), size_, count, image + set * size_);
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

bool Encoding::shares_kernels() const { return std::ranges::count(fourier_, fourier_.front()) == frames(); }

double Encoding::field_toeplitz_bytes() const {
  if (field_ == nullptr) return 0;
  const auto terms = static_cast<double>(field_->toeplitz_terms());
  const auto size = static_cast<double>(size_);
  const double grid = size * (fourier_.front()->sampling().cartesian() != nullptr ? 1 : shape_.z > 1 ? 13 : 5.6);
  // A GPU takes more terms at once than there are channels, in a workspace of bounded size.
  const double pairs =
      std::min(terms * static_cast<double>(channels_ * frames()), static_cast<double>(device_.choices().channel_batch));
  const double workspace = std::min(pairs * 2.7 * size, 0x1p29);
  return sizeof(Complex) *
         (terms * (size + static_cast<double>(shares_kernels() ? 1 : frames()) * grid / 2) + workspace);
}

void Encoding::embed_toeplitz() {
  if (sets_ > 1) return;
  Toeplitz::Spec spec{shape_, {}, channels_, field_ != nullptr ? field_->toeplitz_terms() : 1, frames()};
  spec.kernels_per_item = !shares_kernels();
  for (const auto& each : fourier_) {
    for (int axis = 0; axis < 3; ++axis) spec.coupling[axis] = std::max(spec.coupling[axis], each->coupling()[axis]);
  }
  toeplitz_ = plan_toeplitz(device_, spec);
  if (field_ != nullptr) phases_ = field_->toeplitz_phases();
  for (Index first = 0; first < spec.kernels(); first += spec.terms) {
    Fourier& transform = *fourier_[first / spec.terms];
    field_ != nullptr ? field_->set_kernels(transform, *toeplitz_, first)
                      : transform.set_kernels(*toeplitz_, first, 1, {});
  }
}

void Encoding::drop_toeplitz() {
  toeplitz_.reset();
  phases_ = {};
}

void Encoding::normal(const Complex* x, Complex* y) {
  toeplitz_ ? toeplitz_->apply({maps_, phases_.data()}, x, y) : normal_through_samples(x, y);
}

void Encoding::normal_through_samples(const Complex* x, Complex* y) {
  device_.zero(y, frames() * unknowns() * sizeof(Complex));
  for (Index frame = 0; frame < frames(); ++frame) {
    for_each_run(frame, [&](Index first, Index count) {
      encode_run(frame, x + frame * unknowns(), first, count);
      add_run(frame, first, count, y + frame * unknowns());
    });
  }
}

}  // namespace mrirecon
