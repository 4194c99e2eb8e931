#include "recon/regularisers/penalty.hpp"

#include "primitives/core/for_each.hpp"
#include "recon/solver/penalty_bodies.hpp"

namespace mrirecon {

Penalty::Penalty(Device& device, const Shape& shape, Regularizer regularizer, std::vector<float> lambdas,
                 const CoilMaps& maps, const CsrMatrix* prior)
    : device_(device),
      shape_(shape),
      sets_(maps.sets),
      regularizer_(regularizer),
      lambdas_(std::move(lambdas)),
      device_lambdas_(to_device(device, lambdas_)),
      emptiness_(maps.background.data()),
      prior_(prior == nullptr ? nullptr : plan_sparse_product(device, {prior})) {}

std::vector<float> Penalty::shifts() const {
  return regularizer_ == Regularizer::l2 ? lambdas_ : std::vector<float>(lambdas_.size());
}

void Penalty::undo_shrinkage(Complex* x) const {
  if (regularizer_ != Regularizer::l2) return;
  for_each(device_, sets_ * voxels(shape_), std::ssize(lambdas_), penalty::UndoShrinkage{device_lambdas_.data(), x});
}

void Penalty::add(const Complex* x, Complex* y) const {
  const Index images = std::ssize(lambdas_);
  // Cropping the maps, as is usual, would erase weak tissue that the calibration missed. This dims it by a quarter at
  // most.
  constexpr float pull = 0.3F;
  if (emptiness_ != nullptr) {
    for_each(device_, sets_ * voxels(shape_), images, penalty::AddDiagonal{emptiness_, pull, x, y});
  }
  if (prior_) {
    for (Index image = 0; image < images; ++image) {
      prior_->multiply(x + image * voxels(shape_), y + image * voxels(shape_), 1, lambdas_[image], true);
    }
  } else if (regularizer_ == Regularizer::smooth) {
    for_each(device_, shape_, images, penalty::AddRoughness{shape_, device_lambdas_.data(), x, y});
  }
}

}  // namespace mrirecon
