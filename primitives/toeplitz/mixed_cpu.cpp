#include <omp.h>

#include <algorithm>

#include "primitives/core/simd.hpp"
#include "primitives/toeplitz/sheet.hpp"
#include "primitives/toeplitz/variants.hpp"
#include "primitives/toeplitz/weighting.hpp"

namespace mrirecon::toeplitz {
namespace {

/// The sizes of what a plan holds.
struct MixedLayout {
  explicit MixedLayout(const Toeplitz::Spec& problem)
      : spec(problem),
        along{{spec.shape.x, spec.coupling_of(0)},
              {spec.shape.y, spec.coupling_of(1)},
              {spec.shape.z, spec.coupling_of(2)}},
        plane(spec.shape.x * spec.shape.y),
        plane_kernels(ceil_div(along.y.entries(), lanes) * lanes * along.x.entries() * spec.matrix().kernels()),
        height(std::max(along.y.entries(), along.z.entries())),
        groups(std::min<Index>(spec.channels * spec.terms, threads)),
        work(spec.batch * plane * (spec.shape.z > 1 ? along.z.entries() : groups - 1)) {
    for (int axis = 0; axis < 3; ++axis)
      extents[axis] = spec.coupling_of(axis) == Coupling::none ? 1 : along[axis].entries();
  }

  Toeplitz::Spec spec;
  Index lanes = simd::widest_lanes();
  int threads = omp_get_max_threads();
  Triple<LineTransform> along;
  Index plane;
  Index plane_kernels;
  Index height;
  Index groups;
  Index work;
  Shape extents{};
};

/// A thread holds one plane of every item. In 2D it takes whole pairs, and in 3D the threads share each pair: along z,
/// then plane by plane, then back along z.
class MixedOnCpu final : public Toeplitz, MixedLayout {
 public:
  MixedOnCpu(Device& device, const Spec& problem)
      : MixedLayout(problem), kernels_(device, spec.terms * extents.z * plane_kernels), work_(device, work) {
    kernels_.zero();
    for (Index i = 0; i < threads * spec.batch; ++i)
      sheets_.emplace_back(device, spec.shape.x, height, along.x.entries()).clear();
  }

  static Outline outline(Device& /*device*/, const Spec& problem) {
    const MixedLayout layout(problem);
    const double sheets = static_cast<double>(layout.threads * problem.batch) *
                          Sheet::footprint(problem.shape.x, layout.height, layout.along.x.entries()).kept;
    return {held<float>(problem.terms * layout.extents.z * layout.plane_kernels) + held<Complex>(layout.work) +
                Footprint{sheets, sheets},
            layout.extents};
  }

  [[nodiscard]] Shape grid() const override { return extents; }

  void set_kernel(Index index, const float* kernel) override {
    const float scale = 1.0F / static_cast<float>(voxels(extents));
    const Index step = spec.matrix().kernels() * lanes;
    std::vector<Index> x_frequency(along.x.entries());
    for (Index x = 0; x < along.x.entries(); ++x) x_frequency[x] = along.x.frequency(x);
#pragma omp parallel for collapse(2) num_threads(threads)
    for (Index z = 0; z < extents.z; ++z) {
      for (Index y = 0; y < along.y.entries(); ++y) {
        const float* from = kernel + flat_index(extents, 0, along.y.frequency(y), along.z.frequency(z));
        float* to = kernels_of(index % spec.terms, z) + y / lanes * along.x.entries() * step +
                    index / spec.terms * lanes + y % lanes;
        for (Index x = 0; x < along.x.entries(); ++x) to[x * step] = scale * from[x_frequency[x]];
      }
    }
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    const Weighting weighting(spec, factors);
#pragma omp parallel num_threads(threads)
    {
      const std::span<Sheet> own = std::span(sheets_).subspan(omp_get_thread_num() * spec.batch, spec.batch);
      if (spec.shape.z == 1) apply_to_planes(own, weighting, x, y);
      for (int pair = 0; spec.shape.z > 1 && pair < spec.channels * spec.terms; ++pair)
        add_volumes(own, weighting, pair, x, y);
    }
  }

 private:
  float* kernels_of(Index term, Index z) {
    return kernels_.data() + (term * extents.z + z % extents.z) * plane_kernels;
  }

  /// The pairs are dealt into groups. The first group sums into y, and the others into `work_`.
  void apply_to_planes(std::span<Sheet> sheets, const Weighting& weighting, const Complex* x, Complex* y) {
    const Index all = spec.batch * plane;
#pragma omp for schedule(dynamic)
    for (Index group = 0; group < groups; ++group) {
      Complex* sum = group == 0 ? y : work_.data() + (group - 1) * all;
      for (auto pair = static_cast<int>(group); pair < spec.channels * spec.terms; pair += static_cast<int>(groups)) {
        const Rows rows{spec.shape.y, spec.shape.x, weighting.map(0, pair), weighting.phase(0, pair)};
        for (Index item = 0; item < spec.batch; ++item) sheets[item].load(x + item * plane, rows);
        Sheet::convolve(sheets, along.x, along.y, spec.matrix(), kernels_of(weighting.kernel(0, pair), 0));
        for (Index item = 0; item < spec.batch; ++item) sheets[item].store(sum + item * plane, rows, pair != group);
      }
    }
#pragma omp for
    for (Index first = 0; first < all; first += spec.shape.x) {
      for (Index group = 1; group < groups; ++group) {
        const Complex* part = work_.data() + (group - 1) * all + first;
        std::transform(part, part + spec.shape.x, y + first, y + first, std::plus<>());
      }
    }
  }

  void add_volumes(std::span<Sheet> sheets, const Weighting& weighting, int pair, const Complex* x, Complex* y) {
    const Shape& shape = spec.shape;
    const Rows spectrum{along.z.entries(), plane};
    const auto spectrum_of = [&](Index item) { return work_.data() + item * along.z.entries() * plane; };
    const auto image_rows = [&](Index offset) {
      const auto shifted = [offset](const Complex* factor) { return factor == nullptr ? nullptr : factor + offset; };
      return Rows{shape.z, plane, shifted(weighting.map(0, pair)), shifted(weighting.phase(0, pair))};
    };
#pragma omp for
    for (Index offset = 0; offset < plane; offset += shape.x) {
      for (Index item = 0; item < spec.batch; ++item) {
        sheets[0].load(x + item * weighting.volume + offset, image_rows(offset));
        sheets[0].transform_columns(along.z);
        sheets[0].store(spectrum_of(item) + offset, spectrum, false);
      }
    }
#pragma omp for schedule(dynamic)
    for (Index z = 0; z < along.z.entries(); ++z) {
      for (Index item = 0; item < spec.batch; ++item)
        sheets[item].load(spectrum_of(item) + z * plane, {shape.y, shape.x});
      Sheet::convolve(sheets, along.x, along.y, spec.matrix(), kernels_of(weighting.kernel(0, pair), z));
      for (Index item = 0; item < spec.batch; ++item)
        sheets[item].store(spectrum_of(item) + z * plane, {shape.y, shape.x}, false);
    }
#pragma omp for
    for (Index offset = 0; offset < plane; offset += shape.x) {
      for (Index item = 0; item < spec.batch; ++item) {
        sheets[0].load(spectrum_of(item) + offset, spectrum);
        sheets[0].restore_columns(along.z);
        sheets[0].store(y + item * weighting.volume + offset, image_rows(offset), pair > 0);
      }
    }
  }

  Buffer<float> kernels_;
  Buffer<Complex> work_;
  /// [thread][item]
  std::vector<Sheet> sheets_;
};

}  // namespace
}  // namespace mrirecon::toeplitz

namespace mrirecon {

Variant<Toeplitz> mixed_toeplitz_on_cpu() {
  return {"fused", construct<Toeplitz, toeplitz::MixedOnCpu>, fused_toeplitz_on_cpu().supports};
}

}  // namespace mrirecon
