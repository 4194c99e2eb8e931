#include <omp.h>

#include <algorithm>

#include "primitives/core/simd.hpp"
#include "primitives/toeplitz/sheet.hpp"
#include "primitives/toeplitz/variants.hpp"
#include "primitives/toeplitz/weighting.hpp"

namespace mrirecon::toeplitz {
namespace {

/// In 2D a thread takes whole pairs, each from the product with its map to the sum over channels without leaving the
/// cache. In 3D the threads share one pair at a time: along z, then plane by plane, then back along z.
class FusedOnCpu final : public Toeplitz {
 public:
  FusedOnCpu(Device& device, const Spec& spec)
      : spec_(spec),
        along_(transforms_for(spec)),
        pairs_(static_cast<int>(spec.channels * spec.terms)),
        threads_(omp_get_max_threads()) {
    plane_kernel_size_ = plane_kernel_size(along_);
    kernels_ = Buffer<float>(device, spec.kernels() * along_.z.entries() * plane_kernel_size_);
    kernels_.zero();
    for (int thread = 0; thread < threads_; ++thread) {
      sheets_.emplace_back(device, spec.shape.x, std::max(along_.y.entries(), along_.z.entries()), along_.x.entries());
    }
#pragma omp parallel for schedule(static, 1) num_threads(threads_)
    for (int thread = 0; thread < threads_; ++thread) sheets_[thread].clear();
    groups_ = groups_for(spec);
    work_ = Buffer<Complex>(device, work_for(spec, along_));
  }

  static Outline outline(Device& /*device*/, const Spec& spec) {
    const Triple<LineTransform> along = transforms_for(spec);
    Footprint all = held<float>(spec.kernels() * along.z.entries() * plane_kernel_size(along));
    for (int thread = 0; thread < omp_get_max_threads(); ++thread)
      all += Sheet::footprint(spec.shape.x, std::max(along.y.entries(), along.z.entries()), along.x.entries());
    return {all + held<Complex>(work_for(spec, along)), grid_for(spec, along)};
  }

  static bool supports(const Spec& spec) {
    for (int axis = 0; axis < 3; ++axis) {
      if (spec.coupling_of(axis) == Coupling::circular && !LineTransform::factors(spec.shape[axis])) return false;
    }
    return true;
  }

  [[nodiscard]] Shape grid() const override { return grid_for(spec_, along_); }

  void set_kernel(Index index, const float* kernel) override {
    const Shape extents = grid();
    const float scale = 1.0F / static_cast<float>(voxels(extents));
    const Index lanes = simd::widest_lanes();
    std::vector<Index> x_frequency(extents.x);
    for (Index x = 0; x < extents.x; ++x) x_frequency[x] = along_.x.frequency(x);
#pragma omp parallel for collapse(2) num_threads(threads_)
    for (Index z = 0; z < along_.z.entries(); ++z) {
      for (Index y = 0; y < along_.y.entries(); ++y) {
        const float* from = kernel + flat_index(extents, 0, along_.y.frequency(y), along_.z.frequency(z));
        float* to = plane_kernel(index, z) + (y - y % lanes) * extents.x + y % lanes;
        for (Index x = 0; x < extents.x; ++x) to[x * lanes] = scale * from[x_frequency[x]];
      }
    }
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    const Weighting weighting(spec_, factors);
#pragma omp parallel num_threads(threads_)
    {
      Sheet& sheet = sheets_[omp_get_thread_num()];
      if (spec_.shape.z == 1) {
        apply_to_planes(sheet, weighting, x, y);
      } else {
        for (Index item = 0; item < spec_.batch; ++item) {
          const Index offset = item * weighting.volume;
          for (int pair = 0; pair < pairs_; ++pair) add_volume(sheet, weighting, item, pair, x + offset, y + offset);
        }
      }
    }
  }

 private:
  static Triple<LineTransform> transforms_for(const Spec& spec) {
    return {
        {spec.shape.x, spec.coupling_of(0)}, {spec.shape.y, spec.coupling_of(1)}, {spec.shape.z, spec.coupling_of(2)}};
  }

  static Shape grid_for(const Spec& spec, const Triple<LineTransform>& along) {
    Shape grid{};
    for (int axis = 0; axis < 3; ++axis)
      grid[axis] = spec.coupling_of(axis) == Coupling::none ? 1 : along[axis].entries();
    return grid;
  }

  static Index plane_kernel_size(const Triple<LineTransform>& along) {
    const Index lanes = simd::widest_lanes();
    return ceil_div(along.y.entries(), lanes) * lanes * along.x.entries();
  }

  static Index groups_for(const Spec& spec) {
    return std::min(spec.channels * spec.terms, ceil_div(omp_get_max_threads(), spec.batch));
  }

  static Index work_for(const Spec& spec, const Triple<LineTransform>& along) {
    return spec.shape.x * spec.shape.y * (spec.shape.z > 1 ? along.z.entries() : (groups_for(spec) - 1) * spec.batch);
  }

  [[nodiscard]] Index plane() const { return spec_.shape.x * spec_.shape.y; }

  float* plane_kernel(Index index, Index z) {
    return kernels_.data() + (index * along_.z.entries() + z) * plane_kernel_size_;
  }

  static Rows rows_of(const Weighting& weighting, Index item, int pair, Index offset, Index count, Index stride) {
    const auto shifted = [offset](const Complex* factor) { return factor == nullptr ? nullptr : factor + offset; };
    return {count, stride, shifted(weighting.map(item, pair)), shifted(weighting.phase(item, pair))};
  }

  /// The pairs of an item are dealt into groups. The first group sums into y, and the others into `work_`.
  void apply_to_planes(Sheet& sheet, const Weighting& weighting, const Complex* x, Complex* y) {
    const Index all = spec_.batch * plane();
#pragma omp for collapse(2) schedule(dynamic)
    for (Index item = 0; item < spec_.batch; ++item) {
      for (Index group = 0; group < groups_; ++group) {
        Complex* sum = (group == 0 ? y : work_.data() + (group - 1) * all) + item * plane();
        for (auto pair = static_cast<int>(group); pair < pairs_; pair += static_cast<int>(groups_)) {
          const Rows rows{spec_.shape.y, spec_.shape.x, weighting.map(item, pair), weighting.phase(item, pair)};
          sheet.load(x + item * plane(), rows);
          sheet.convolve(along_.x, along_.y, plane_kernel(weighting.kernel(item, pair), 0));
          sheet.store(sum, rows, pair != group);
        }
      }
    }
#pragma omp for
    for (Index first = 0; first < all; first += spec_.shape.x) {
      for (Index group = 1; group < groups_; ++group) {
        const Complex* part = work_.data() + (group - 1) * all + first;
        std::transform(part, part + spec_.shape.x, y + first, y + first, std::plus<>());
      }
    }
  }

  void add_volume(Sheet& sheet, const Weighting& weighting, Index item, int pair, const Complex* x, Complex* y) {
    const Shape& shape = spec_.shape;
    const Rows spectrum{along_.z.entries(), plane()};
    const auto image_rows = [&](Index offset) { return rows_of(weighting, item, pair, offset, shape.z, plane()); };
#pragma omp for
    for (Index offset = 0; offset < plane(); offset += shape.x) {
      sheet.load(x + offset, image_rows(offset));
      sheet.transform_columns(along_.z);
      sheet.store(work_.data() + offset, spectrum, false);
    }
#pragma omp for schedule(dynamic)
    for (Index z = 0; z < along_.z.entries(); ++z) {
      sheet.load(work_.data() + z * plane(), {shape.y, shape.x});
      sheet.convolve(along_.x, along_.y, plane_kernel(weighting.kernel(item, pair), z));
      sheet.store(work_.data() + z * plane(), {shape.y, shape.x}, false);
    }
#pragma omp for
    for (Index offset = 0; offset < plane(); offset += shape.x) {
      sheet.load(work_.data() + offset, spectrum);
      sheet.restore_columns(along_.z);
      sheet.store(y + offset, image_rows(offset), pair > 0);
    }
  }

  Spec spec_;
  Triple<LineTransform> along_;
  int pairs_;
  int threads_;
  Index groups_ = 1;
  Index plane_kernel_size_ = 0;
  Buffer<float> kernels_;
  Buffer<Complex> work_;
  std::vector<Sheet> sheets_;
};

}  // namespace
}  // namespace mrirecon::toeplitz

namespace mrirecon {

Variant<Toeplitz> fused_toeplitz_on_cpu() {
  return {"fused", construct<Toeplitz, toeplitz::FusedOnCpu>, toeplitz::FusedOnCpu::supports};
}

}  // namespace mrirecon
