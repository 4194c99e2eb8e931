#include "primitives/core/cuda.cuh"
#include "primitives/shrinkage/framelet.hpp"

namespace mrirecon::cuda {
namespace {

/// A block has a thread for each patch of a tile, and writes the voxels inside the tile's rim, for so many planes.
constexpr int wavelet_tile_x = 32;
constexpr int wavelet_tile_y = 8;
constexpr int wavelet_planes = 32;

struct WaveletPass {
  Shape shape;
  Shape tiles;
  const Complex* in;
  Thresholds thresholds;
  Complex* out;
};

template <int Axes>
__global__ void __launch_bounds__(wavelet_tile_x* wavelet_tile_y) shrink_tiles(WaveletPass pass) {
  constexpr int count = shrinkage::patch_voxels<Axes>;
  constexpr int rim = Axes == 3 ? 1 : 0;
  __shared__ Complex removed[9][wavelet_tile_y][wavelet_tile_x];
  const int width = static_cast<int>(pass.shape.x);
  const int height = static_cast<int>(pass.shape.y);
  const int depth = static_cast<int>(pass.shape.z);
  const Index item = blockIdx.x / voxels(pass.tiles);
  const Shape tile = position_in(pass.tiles, blockIdx.x % voxels(pass.tiles));
  const int tx = static_cast<int>(threadIdx.x) % wavelet_tile_x;
  const int ty = static_cast<int>(threadIdx.x) / wavelet_tile_x;
  const int x = static_cast<int>(tile.x) * (wavelet_tile_x - 2) + tx - 1;
  const int y = static_cast<int>(tile.y) * (wavelet_tile_y - 2) + ty - 1;
  const int first = static_cast<int>(tile.z) * wavelet_planes;
  const int end = first + wavelet_planes < depth ? first + wavelet_planes : depth;
  const bool writes = tx > 0 && tx < wavelet_tile_x - 1 && ty > 0 && ty < wavelet_tile_y - 1 && x < width && y < height;
  const Index plane = pass.shape.x * pass.shape.y;
  const Complex* in = pass.in + item * voxels(pass.shape);
  const float threshold = pass.thresholds[item];
  int places[9];
  MRIRECON_UNROLL
  for (int i = 0; i < 9; ++i)
    places[i] = (y + i / 3 - 1 + 2 * height) % height * width + (x + i % 3 - 1 + 2 * width) % width;

  // In 3D, this is what the patches so far remove from the two planes that are not yet complete.
  Complex pending[18] = {};
  for (int z = first - rim; z < end + rim; ++z) {
    Complex patch[count];
    MRIRECON_UNROLL
    for (int i = 0; i < count; ++i) patch[i] = in[(z + i / 9 - rim + 2 * depth) % depth * plane + places[i % 9]];
    shrinkage::keep_what_is_removed<Axes>(patch, threshold);
    MRIRECON_UNROLL
    for (int i = 0; i < 9; ++i) {
      removed[i][ty][tx] = pending[i] + patch[i];
      if constexpr (Axes == 3) {
        pending[i] = pending[9 + i] + patch[9 + i];
        pending[9 + i] = patch[18 + i];
      }
    }
    __syncthreads();
    if (writes && z - rim >= first) {
      const Index voxel = (z - rim) * plane + places[4];
      Complex value = in[voxel];
      MRIRECON_UNROLL
      for (int i = 0; i < 9; ++i) value -= removed[i][ty + 1 - i / 3][tx + 1 - i % 3];
      pass.out[item * voxels(pass.shape) + voxel] = value;
    }
    __syncthreads();
  }
}

class ByTiles final : public WaveletShrinkage {
 public:
  ByTiles(Device& device, const Spec& spec)
      : device_(device), shape_(shrinkage::squeezed(spec.shape)), batch_(spec.batch) {}

  void apply(const Complex* in, const Thresholds& thresholds, Complex* out) override {
    const Shape tiles{ceil_div(shape_.x, wavelet_tile_x - 2), ceil_div(shape_.y, wavelet_tile_y - 2),
                      ceil_div(shape_.z, wavelet_planes)};
    launch(shape_.z > 1 ? shrink_tiles<3> : shrink_tiles<2>, voxels(tiles) * batch_, wavelet_tile_x * wavelet_tile_y, 0,
           stream_of(device_), WaveletPass{shape_, tiles, in, thresholds, out});
  }

 private:
  Device& device_;
  Shape shape_;
  Index batch_;
};

[[maybe_unused]] const bool added = add_variants<WaveletShrinkage>({{"voxels", construct<WaveletShrinkage, ByTiles>}});

}  // namespace
}  // namespace mrirecon::cuda
