#include "primitives/core/cuda.cuh"
#include "primitives/shrinkage/singular_values.hpp"

namespace mrirecon::cuda {
namespace {

/// A slice has few blocks, so one warp each spreads them over the most multiprocessors.
__global__ void __launch_bounds__(warp_lanes) shrink_blocks(shrinkage::LowRankPass pass) {
  const Index number = Index{blockIdx.x} * warp_lanes + threadIdx.x;
  if (number >= voxels(pass.blocks)) return;
  const Shape which = position_in(pass.blocks, number);
  const Index size = voxels(pass.shape);
  const auto read = [&](const Shape& voxel, Complex* row) {
    const Index at = pass.locate(which, voxel);
    for (int frame = 0; frame < pass.frames; ++frame) row[frame] = at < 0 ? Complex{0, 0} : pass.in[frame * size + at];
  };
  const auto add = [&](const Shape& voxel, const Complex* row) {
    const Index at = pass.locate(which, voxel);
    for (int frame = 0; frame < pass.frames && at >= 0; ++frame) pass.out[frame * size + at] += row[frame];
  };
  pass.shrink<float>(read, add);
}

struct ByThreads {
  static void run(Device& device, const shrinkage::LowRankPass& pass) {
    launch(shrink_blocks, ceil_div(voxels(pass.blocks), warp_lanes), warp_lanes, 0, stream_of(device), pass);
  }
};

[[maybe_unused]] const bool added =
    add_variants<LowRankShrinkage>({{"threads", construct<LowRankShrinkage, shrinkage::SingularValues<ByThreads>>}});

}  // namespace
}  // namespace mrirecon::cuda
