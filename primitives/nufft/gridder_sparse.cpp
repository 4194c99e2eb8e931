#include "primitives/core/for_each.hpp"
#include "primitives/nufft/gridder_bodies.hpp"
#include "primitives/nufft/variants.hpp"
#include "primitives/sparse/sparse.hpp"

namespace mrirecon {
namespace {

CsrMatrix interpolation_matrix(Device& device, const Gridder::Spec& spec) {
  const Buffer<KPoint> points(device, spec.points);
  const Shape taps = window_taps(spec);
  CsrMatrix matrix(device, points.size(), voxels(spec.grid), points.size() * voxels(taps));
  matrix.row_starts.zero();
  for_each(
      device, points.size(), 1,
      gridding::FillRow{{spec, points}, taps, matrix.row_starts.data(), matrix.column_of.data(), matrix.values.data()});
  return matrix;
}

class SparseGridder final : public Gridder {
 public:
  SparseGridder(Device& device, const Spec& spec)
      : matrix_(interpolation_matrix(device, spec)),
        transpose_(transposed(device, matrix_)),
        interpolation_(plan_sparse_product(device, {&matrix_})),
        spreading_(plan_sparse_product(device, {&transpose_, true})) {}

  static Footprint outline(Device& /*device*/, const Spec& spec) {
    const Index entries = spec.count * voxels(window_taps(spec));
    return CsrMatrix::footprint(spec.count, entries) + CsrMatrix::footprint(voxels(spec.grid), entries) +
           on_host<float>(4 * entries);
  }

  void spread(const Complex* samples, Complex* grids, Index channels) override {
    spreading_->multiply(samples, grids, channels, 1, false);
  }
  void interpolate(const Complex* grids, Complex* samples, Index channels) override {
    interpolation_->multiply(grids, samples, channels, 1, false);
  }

 private:
  CsrMatrix matrix_;
  CsrMatrix transpose_;
  std::unique_ptr<SparseProduct> interpolation_;
  std::unique_ptr<SparseProduct> spreading_;
};

}  // namespace

Variant<Gridder> sparse_gridder() {
  return {"sparse", construct<Gridder, SparseGridder>, [](const Gridder::Spec& spec) { return spec.stored; }};
}

}  // namespace mrirecon
