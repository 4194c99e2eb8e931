#include "recon/fitting/diffusion.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"
#include "recon/base/volume.hpp"
#include "recon/scan/geometry.hpp"

namespace mrirecon {
namespace {

using TensorTerms = Eigen::Matrix<double, 7, 1>;

/// From s/mm^2 to ms/um^2.
constexpr double b_unit = 1e-3;

}  // namespace

DiffusionFit::DiffusionFit(std::vector<DiffusionWeighting> table)
    : table_(std::move(table)), lowest_b_(std::ranges::min(table_, {}, &DiffusionWeighting::b_value).b_value) {
  const Index baselines = std::ranges::count_if(table_, [&](const auto& entry) { return is_baseline(entry); });
  if (baselines == std::ssize(table_))
    throw Error("an ADC map needs images of two b-values, and all of the scan's are near {:g} s/mm^2", lowest_b_);
  Eigen::MatrixXcd spread = Eigen::MatrixXcd::Zero(6, 6);
  bool has_directions = true;
  for (const DiffusionWeighting& entry : table_) {
    const double length = distance(entry.direction, {});
    const Vector g = length > 0 ? step({}, 1 / length, entry.direction) : Vector{};
    const TensorTerms terms{0, g.x * g.x, g.y * g.y, g.z * g.z, 2 * g.x * g.y, 2 * g.x * g.z, 2 * g.y * g.z};
    TensorTerms::Map(design_.emplace_back().data()) = TensorTerms::Unit(0) - b_unit * entry.b_value * terms;
    if (is_baseline(entry)) {
      baseline_b_ += entry.b_value / static_cast<double>(baselines);
    } else {
      spread += terms.tail<6>().lazyProduct(terms.tail<6>().transpose()).cast<std::complex<double>>();
      has_directions = has_directions && length > 0;
    }
  }
  const Spectrum spectrum(spread);
  has_tensor_ = has_directions && spectrum.values[5] > 1e-4 * spectrum.values[0];
}

bool DiffusionFit::is_baseline(const DiffusionWeighting& entry) const {
  return !DiffusionWeighting{entry.b_value - lowest_b_, {}}.is_weighted();
}

std::array<double, 2> DiffusionFit::fit_tensor(std::span<const double> logarithms) const {
  TensorTerms fitted = TensorTerms::Zero();
  for (int pass = 0; pass < 2; ++pass) {
    Eigen::Matrix<double, 7, 7> gram = Eigen::Matrix<double, 7, 7>::Zero();
    TensorTerms right = TensorTerms::Zero();
    for (std::size_t i = 0; i < design_.size(); ++i) {
      const TensorTerms row = TensorTerms::Map(design_[i].data());
      const double weight = std::exp(2 * std::clamp(row.dot(fitted), -8.0, 1.0));
      gram += (weight * row).lazyProduct(row.transpose());
      right += weight * logarithms[i] * row;
    }
    fitted = gram.llt().solve(right);
  }
  const double mean = fitted.segment<3>(1).mean();
  const double squares = fitted.segment<3>(1).squaredNorm() + 2 * fitted.tail<3>().squaredNorm();
  const double anisotropy = squares > 0 ? std::sqrt(std::clamp(1.5 * (1 - 3 * mean * mean / squares), 0.0, 1.0)) : 0;
  return {mean, anisotropy};
}

std::vector<float> DiffusionFit::maps(std::span<const Complex> images, float noise) const {
  const Index count = std::ssize(table_);
  const Index size = std::ssize(images) / count;
  const Index baselines = std::ranges::count_if(table_, [&](const auto& entry) { return is_baseline(entry); });
  std::vector<double> baseline(size);
  for (Index i = 0; i < count * size; ++i) {
    if (is_baseline(table_[i / size])) baseline[i % size] += magnitude(images[i]) / static_cast<double>(baselines);
  }
  const double least = std::max(5.0 * noise, 0.01 * std::ranges::max(baseline));

  std::vector<float> made(3 * size);
  in_parallel<std::vector<double>>(size, [&](std::vector<double>& logarithms, Index voxel) {
    if (!(baseline[voxel] > least)) return;
    logarithms.resize(count);
    double sum = 0;
    for (Index i = 0; i < count; ++i) {
      logarithms[i] = std::log(std::max(magnitude(images[i * size + voxel]) / baseline[voxel], 1e-4));
      if (!is_baseline(table_[i])) sum -= logarithms[i] / (b_unit * (table_[i].b_value - baseline_b_));
    }
    made[voxel] = static_cast<float>(sum / static_cast<double>(count - baselines));
    if (!has_tensor_) return;
    const std::array<double, 2> tensor = fit_tensor(logarithms);
    made[size + voxel] = static_cast<float>(tensor[0]);
    made[2 * size + voxel] = static_cast<float>(tensor[1]);
  });
  return made;
}

}  // namespace mrirecon
