#include "primitives/core/cuda.cuh"
#include "primitives/shrinkage/haar.hpp"

namespace mrirecon::cuda {
namespace {

template <int Axes>
struct AtVoxel {
  shrinkage::HaarPass<Axes> pass;

  __device__ void operator()(const Site& site) const {
    pass.out[site.element] = pass.at({site.x, site.y, site.z}, site.channel, pass.thresholds[site.channel],
                                     [&](const Complex* row, Index x) { return row[wrap(x, pass.shape.x)]; });
  }
};

struct ByVoxels {
  template <int Axes>
  static void run(Device& device, const shrinkage::HaarPass<Axes>& pass, Index batch) {
    launch_body(device, pass.shape, batch, AtVoxel<Axes>{pass});
  }
};

[[maybe_unused]] const bool added =
    add_variants<WaveletShrinkage>({{"voxels", construct<WaveletShrinkage, shrinkage::Haar<ByVoxels>>}});

}  // namespace
}  // namespace mrirecon::cuda
