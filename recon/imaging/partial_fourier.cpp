#include "recon/imaging/partial_fourier.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/assembly/coverage.hpp"
#include "recon/imaging/partial_fourier_bodies.hpp"

namespace mrirecon {

void PartialFourier::plan(const Sampling& sampling) {
  fft_.reset();
  missing_ = {};
  window_ = {};
  measured_ = {};
  phase_ = {};
  if (sampling.cartesian() == nullptr) return;
  const Coverage coverage(sampling);
  if (!coverage.is_partial()) return;
  const Shape& shape = sampling.shape;
  Triple<std::vector<float>> tapers;
  for (int axis = 0; axis < 3; ++axis) {
    const Index symmetric = std::min(-coverage.low[axis], coverage.high[axis]);
    if (coverage.is_lopsided(axis) && symmetric < 3) {
      journal_.warn(
          "partial fourier",
          "k-space stops at or before its centre, as in a scan that was cut short, so the image is blurred or wrong");
      return;
    }
    for (Index i = 0; i < shape[axis]; ++i) {
      const double out =
          std::abs(static_cast<double>(signed_frequency(i, shape[axis]))) / static_cast<double>(symmetric + 1);
      tapers[axis].push_back(!coverage.is_lopsided(axis) ? 1
                             : out < 1                   ? static_cast<float>(std::cos(std::numbers::pi / 2 * out))
                                                         : 0);
    }
  }
  journal_.note("partial_fourier",
                method_ == PartialFourierMethod::automatic ? "pocs, with the measured phase" : name_of(method_));
  if (method_ == PartialFourierMethod::zero) return;

  std::vector<float> missing(voxels(shape));
  std::vector<float> window(voxels(shape));
#pragma omp parallel for
  for (Index cell = 0; cell < voxels(shape); ++cell) {
    const Shape at = position_in(shape, cell);
    const Shape k{signed_frequency(at.x, shape.x), signed_frequency(at.y, shape.y), signed_frequency(at.z, shape.z)};
    missing[cell] = !coverage.has(k) && coverage.has({-k.x, -k.y, -k.z}) ? 1 : 0;
    window[cell] = tapers.x[at.x] * tapers.y[at.y] * tapers.z[at.z] / static_cast<float>(voxels(shape));
  }
  missing_ = to_device(device_, missing);
  window_ = to_device(device_, window);
  measured_ = Buffer<Complex>(device_, voxels(shape));
  phase_ = Buffer<Complex>(device_, voxels(shape));
  fft_ = plan_fft(device_, volume_transform(shape, 1));
}

Footprint PartialFourier::footprint(const Sampling& sampling) const {
  if (method_ == PartialFourierMethod::zero || !sampling.is_cartesian()) return {};
  if (!(sampling.outline() != nullptr ? sampling.outline()->is_partial : Coverage(sampling).is_partial())) return {};
  const Index size = voxels(sampling.shape);
  return held<float>(2 * size) + held<Complex>(2 * size) + fft_footprint(device_, volume_transform(sampling.shape, 1));
}

bool PartialFourier::applies(const std::shared_ptr<const Sampling>& sampling) {
  if (sampling->outline() != nullptr) return footprint(*sampling).kept > 0;
  if (sampling != sampling_ && (!sampling_ || *sampling != *sampling_)) plan(*sampling);
  sampling_ = sampling;
  return fft_ != nullptr;
}

// Where the image's centre lies only puts a ramp on k-space, so the transforms need no shifts.
void PartialFourier::restore(const std::shared_ptr<const Sampling>& sampling, Complex* images, Index count) {
  if (!applies(sampling)) return;
  constexpr int iterations = 4;
  const Index size = measured_.size();
  for (Complex* x = images; x != images + count * size; x += size) {
    device_.copy(measured_.data(), x, measured_.bytes());
    fft_->execute(measured_.data(), Direction::forward);
    device_.copy(phase_.data(), measured_.data(), measured_.bytes());
    for_each(device_, size, 1, vector::Weigh{phase_.data(), window_.data()});
    fft_->execute(phase_.data(), Direction::inverse);
    for (int iteration = 0; iteration < iterations; ++iteration) {
      // A projection brings back half of what is missing, so the first is doubled.
      for_each(device_, size, 1, pocs::Project{phase_.data(), iteration == 0 ? 2.0F : 1.0F, x});
      fft_->execute(x, Direction::forward);
      for_each(device_, size, 1,
               pocs::KeepMeasured{missing_.data(), measured_.data(), 1 / static_cast<float>(size), x});
      fft_->execute(x, Direction::inverse);
    }
    if (method_ != PartialFourierMethod::automatic) continue;
    fft_->execute(measured_.data(), Direction::inverse);
    for_each(device_, size, 1, pocs::KeepMagnitude{measured_.data(), x});
  }
}

}  // namespace mrirecon
