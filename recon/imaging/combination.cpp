#include "recon/imaging/combination.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/channels.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/imaging/combination_bodies.hpp"

namespace mrirecon {

CoilCombiner::CoilCombiner(Device& device, const Shape& shape, Index channels, const CoilMaps& maps, bool by_maps,
                           PartialFourier& partial_fourier, OffResonance* field)
    : device_(device),
      size_(voxels(shape)),
      maps_(maps.sensitivities.data()),
      by_maps_(by_maps),
      partial_fourier_(partial_fourier),
      field_(field),
      second_(device, maps_ != nullptr ? size_ : 0) {
  second_.zero();
  if (by_maps) add_channels(device, maps_, maps_, size_, channels, second_.data());
}

void CoilCombiner::combine(Fourier& fourier, const Frame& frame, const std::shared_ptr<const Sampling>& acquired,
                           Complex* image) {
  Buffer<Complex> samples(device_, fourier.run() * frame.size());
  Buffer<Complex> coils(device_, fourier.run() * size_);
  device_.zero(image, size_ * sizeof(Complex));
  if (!by_maps_) second_.zero();
  for (Index first = 0; first < frame.channels; first += fourier.run()) {
    const Index count = std::min(fourier.run(), frame.channels - first);
    device_.copy(samples.data(), frame.samples.data() + first * frame.size(), count * frame.size() * sizeof(Complex));
    for_each(device_, frame.size(), count, vector::Weigh{samples.data(), fourier.adjoint_weights()});
    field_ != nullptr ? field_->adjoint(fourier, samples.data(), coils.data(), count)
                      : fourier.adjoint(samples.data(), coils.data(), count);
    partial_fourier_.restore(acquired, coils.data(), count);
    const auto add = [&](const Complex* weights, Complex* sum) {
      add_channels(device_, weights, coils.data(), size_, count, sum);
    };
    if (maps_ != nullptr) add(maps_ + first * size_, by_maps_ ? image : second_.data());
    if (!by_maps_) add(coils.data(), image);
  }
  if (by_maps_) return for_each(device_, size_, 1, encoding::DivideByPower{second_.data(), image});
  for_each(device_, size_, 1, encoding::SquareRoot{image});
  if (maps_ != nullptr) for_each(device_, size_, 1, encoding::TakePhase{second_.data(), image});
}

}  // namespace mrirecon
