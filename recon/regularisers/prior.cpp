#include "recon/regularisers/prior.hpp"

#include <algorithm>

#include "primitives/algebra/node.hpp"
#include "primitives/convolution/convolution.hpp"
#include "primitives/core/for_each.hpp"
#include "recon/regularisers/prior_bodies.hpp"

namespace mrirecon {
namespace {

std::vector<float> pick(Device& device, const Buffer<float>& volume) {
  Buffer<float> picked(device, std::min<Index>(volume.size(), 16384));
  for_each(device, picked.size(), 1, prior::Pick{volume.data(), volume.size(), picked.data()});
  return picked.to_host();
}

float quantile(std::vector<float> values, double fraction) {
  if (values.empty()) return 0;
  const auto at = values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

/// With the same three taps along every axis that has room for them.
Buffer<float> filtered(Device& device, const Shape& shape, const Buffer<float>& volume, float side, float middle) {
  Triple<std::vector<Complex>> factors;
  for (int axis = 0; axis < 3; ++axis) {
    factors[axis] =
        shape[axis] < 8 ? std::vector<Complex>{{1, 0}} : std::vector<Complex>{{side, 0}, {middle, 0}, {side, 0}};
  }
  Buffer<float> result(device, volume.size());
  plan_convolution(device, Convolution::Spec::separable(shape, false, factors))->apply(volume.data(), result.data());
  return result;
}

/// The noise in tissue, from the median of second differences along every axis, which smooth anatomy does not reach
/// (Immerkaer, Comput. Vis. Image Underst. 64:300, 1996). The taps have unit norm.
float noise_in(Device& device, const Shape& shape, const Buffer<float>& anatomy, const std::vector<float>& picked,
               float tissue) {
  const float tap = 1 / std::sqrt(6.0F);
  const std::vector<float> differences = pick(device, filtered(device, shape, anatomy, -tap, 2 * tap));
  std::vector<float> in_tissue;
  for (std::size_t i = 0; i < picked.size(); ++i) {
    if (picked[i] > tissue) in_tissue.push_back(std::abs(differences[i]));
  }
  return 1.4826F * quantile(in_tissue, 0.5);
}

Index prior_row_length(const Shape& shape) {
  return 1 + 2 * ((shape.x > 1 ? 1 : 0) + (shape.y > 1 ? 1 : 0) + (shape.z > 1 ? 1 : 0));
}

struct PriorMatrix final : Resource {
  PriorMatrix(Device& on, const Shape& grid, std::span<const float> image, Journal& notes)
      : device(on), shape(grid), anatomy(image), journal(notes) {}

  [[nodiscard]] Footprint footprint() const override {
    // Filtering takes the anatomy, a result, and two arrays between the passes, which is less than this.
    const Index size = voxels(shape);
    return CsrMatrix::footprint(size, size * prior_row_length(shape)) + held<float>(size).released();
  }

  void build() override {
    matrix = prior_matrix(device, shape, anatomy, journal);
    product = plan_sparse_product(device, {&matrix});
  }

  Device& device;
  Shape shape;
  std::span<const float> anatomy;
  Journal& journal;
  CsrMatrix matrix;
  std::unique_ptr<SparseProduct> product;
};

class PriorNode final : public OperatorNode {
 public:
  PriorNode(const Axes& axes, const std::shared_ptr<PriorMatrix>& prior, std::vector<float> strengths)
      : OperatorNode(prior->device, axes, axes), prior_(prior), strengths_(std::move(strengths)) {
    resources = {prior};
  }

  void apply(const Application& a) const override {
    const Index size = voxels(prior_->shape);
    for (Index i = 0; i < std::ssize(strengths_); ++i)
      prior_->product->multiply(a.in + i * size, a.out + i * size, 1, strengths_[i], a.add);
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }
  [[nodiscard]] double seconds() const override { return work(11, domain.elements()).seconds; }

 private:
  std::shared_ptr<PriorMatrix> prior_;
  std::vector<float> strengths_;
};

}  // namespace

CsrMatrix prior_matrix(Device& device, const Shape& shape, std::span<const float> anatomy, Journal& journal) {
  Buffer<float> image(device, anatomy);
  const std::vector<float> picked = pick(device, image);
  const float darkest = quantile(picked, 0.002);
  // Vessels or fat may be many times brighter than tissue, and must not set the scale.
  std::vector<float> tissue = picked;
  std::erase_if(tissue,
                [dim = darkest + 0.1F * (quantile(picked, 0.95) - darkest)](float value) { return value <= dim; });
  const float range =
      tissue.empty() ? 0 : std::min(quantile(picked, 0.998) - darkest, 2 * (quantile(tissue, 0.5) - darkest));
  if (range <= 0) journal.warn("prior", "the prior is blank over a slice or slab, which is therefore smoothed evenly");

  float noise = noise_in(device, shape, image, picked, darkest + 0.1F * range);
  // Smoothing widens edges, so only a noisy prior gets it. It halves the noise in a difference, or better.
  if (noise > 0.04F * range) {
    image = filtered(device, shape, image, 0.15F, 0.7F);
    noise /= 2;
  }
  // Half or twice this share of the range gave errors a tenth to a third larger.
  const float edge = range > 0 ? std::max(0.03F * range, 2 * noise) : INFINITY;
  if (range > 0) journal.note("prior_edge_fraction", double{edge / range});

  const Index row_length = prior_row_length(shape);
  CsrMatrix matrix(device, voxels(shape), voxels(shape), voxels(shape) * row_length);
  matrix.row_starts.zero();
  for_each(device, shape, 1,
           prior::FillRow{image.data(), shape, edge, row_length, matrix.row_starts.data(), matrix.column_of.data(),
                          matrix.values.data()});
  return matrix;
}

LinearOperator edge_weighted_roughness(Device& device, const Axes& axes, const Shape& shape,
                                       std::span<const float> anatomy, std::vector<float> strengths, Journal& journal) {
  return make_operator<PriorNode>(axes, std::make_shared<PriorMatrix>(device, shape, anatomy, journal),
                                  std::move(strengths));
}

}  // namespace mrirecon
