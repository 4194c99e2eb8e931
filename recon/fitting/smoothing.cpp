#include "recon/fitting/smoothing.hpp"

#include <algorithm>

#include "primitives/algebra/elementary.hpp"
#include "primitives/solvers/cg.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {
namespace {

constexpr StopRule smoothing_stop{200, 1e-3F};

float median(std::vector<float> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Second differences of a smooth field are noise alone, with 6 times its variance. First differences have twice that,
/// and the field's own steps.
float automatic_strength(const Shape& shape, const std::vector<float>& hertz) {
  std::vector<float> first;
  std::vector<float> second;
  for (const Index stride : {Index{1}, shape.x}) {
    for (Index i = stride; i + stride < std::ssize(hertz); ++i) {
      if (std::isnan(hertz[i - stride] + hertz[i] + hertz[i + stride])) continue;
      first.push_back(std::abs(hertz[i + stride] - hertz[i]));
      second.push_back(std::abs(hertz[i + stride] - 2 * hertz[i] + hertz[i - stride]));
    }
  }
  const double noise = std::pow(median(second), 2) / 6;
  const double steps = std::max(std::pow(median(first), 2) - 2 * noise, noise / 4);
  return steps > 0 ? static_cast<float>(std::max(noise / steps, 0.01)) : 0.01F;
}

}  // namespace

Footprint smoothing_footprint(const Shape& shape) {
  const Index size = voxels(shape);
  return (held<float>(size + 1) + held<Complex>(2 * size) +
          ConjugateGradient::footprint(Axes::of(shape), {1, smoothing_stop}) + on_host<Complex>(6 * size))
      .applied(25)
      .released();
}

std::vector<float> smooth_field(Device& device, const Shape& shape, FieldEstimate estimate,
                                std::optional<float> strength, Journal& journal) {
  const Index size = voxels(shape);
  const float beta = strength.value_or(automatic_strength(shape, estimate.hertz));
  journal.note("smoothing", double{beta});
  std::vector<float> present;
  std::ranges::copy_if(estimate.weights, std::back_inserter(present), [](float weight) { return weight > 0; });
  const float usual = median(std::move(present));
  for (float& weight : estimate.weights) weight = usual > 0 ? std::min(weight / usual, 10.0F) : 0;
  std::vector<float>& hertz = estimate.hertz;
  if (!fill_gaps(hertz, shape) || beta == 0) return hertz;

  // The solver finds what to take away from that first guess.
  std::vector<Complex> guess(size);
  std::ranges::transform(hertz, guess.begin(), [](float value) { return Complex{value, 0}; });
  const auto weights = to_device(device, estimate.weights);
  const LinearOperator rough = roughness(device, Axes::of(shape), shape, {beta});
  Buffer<Complex> b(device, size);
  Buffer<Complex> excess(device, size);
  rough.forward(to_device(device, guess).data(), b.data());
  ConjugateGradient(rough + diagonal(device, rough.domain(), weights.data(), size), {1, smoothing_stop, {1e-3F * beta}})
      .solve(b.data(), excess.data());
  std::ranges::transform(hertz, excess.to_host(), hertz.begin(),
                         [](float value, Complex change) { return value - change.re; });
  return hertz;
}

}  // namespace mrirecon
