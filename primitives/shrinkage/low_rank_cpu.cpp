#include "primitives/core/simd.hpp"
#include "primitives/shrinkage/singular_values.hpp"

namespace mrirecon {
namespace {

struct ByLanes {
  static void run(Device& /*device*/, const shrinkage::LowRankPass& pass) {
    const Index size = voxels(pass.shape);
    const Index blocks = voxels(pass.blocks);
    const int lanes = simd::widest_lanes();
#pragma omp parallel for schedule(dynamic)
    for (Index first = 0; first < blocks; first += lanes) {
      simd::dispatch([&]<int Lanes> {
        using Values = simd::Complexes<Lanes>;
        Shape which[Lanes];
        for (int lane = 0; lane < Lanes; ++lane) which[lane] = position_in(pass.blocks, first + lane);
        const auto read = [&](const Shape& voxel, Values* row) {
          for (int lane = 0; lane < Lanes; ++lane) {
            const Index at = pass.locate(which[lane], voxel);
            for (int frame = 0; frame < pass.frames; ++frame) {
              const Complex value = at < 0 ? Complex{0, 0} : pass.in[frame * size + at];
              row[frame].re[lane] = value.re;
              row[frame].im[lane] = value.im;
            }
          }
        };
        const auto add = [&](const Shape& voxel, const Values* row) {
          for (int lane = 0; lane < Lanes; ++lane) {
            const Index at = pass.locate(which[lane], voxel);
            for (int frame = 0; frame < pass.frames && at >= 0; ++frame)
              pass.out[frame * size + at] += {row[frame].re[lane], row[frame].im[lane]};
          }
        };
        pass.shrink<simd::Floats<Lanes>>(read, add);
      });
    }
  }
};

}  // namespace

std::unique_ptr<LowRankShrinkage> plan_low_rank_shrinkage(Device& device, const LowRankShrinkage::Spec& spec) {
  return select<LowRankShrinkage>(device, spec,
                                  {{"lanes", construct<LowRankShrinkage, shrinkage::SingularValues<ByLanes>>}});
}

}  // namespace mrirecon
