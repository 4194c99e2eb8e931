#include <algorithm>

#include "primitives/nufft/gridders.cuh"

namespace mrirecon::cuda {
namespace {

struct Geometry {
  Triple<int> grid;
  Triple<int> taps;
  Triple<int> tile;
  const PlacedSample* placed;
  Index samples;
  Index cells;
};

template <int Width>
__device__ void evaluate_taps(float offset, int taps, float* values) {
#pragma unroll
  for (int j = 0; j < Width; ++j) values[j] = taps == 1 ? 1.0F : Window{Width}.at(offset + j - 0.5F * Width);
}

extern __shared__ Complex tile[];

/// A block is one warp, which sums one channel of one bin into a tile in shared memory. Its lanes first evaluate the
/// windows of 32 samples, then take those one by one, a lane for each (x, y) of the footprint, so that no two lanes
/// meet in a cell. Only the finished tile is added to the grid atomically.
template <int Width>
__global__ void __launch_bounds__(warp_lanes)
    spread_bins(Geometry g, const Bin* bins, const Complex* __restrict__ samples, Complex* grids) {
  __shared__ float windows[warp_lanes][3 * Width | 1];
  __shared__ Complex values[warp_lanes];
  __shared__ int starts[warp_lanes];
  const Bin bin = bins[blockIdx.x];
  const auto lane = static_cast<int>(threadIdx.x);
  const int plane = g.tile.x * g.tile.y;
  for (int i = lane; i < plane * g.tile.z; i += warp_lanes) tile[i] = {0, 0};

  for (unsigned done = 0; done < bin.count; done += warp_lanes) {
    if (done + lane < bin.count) {
      const PlacedSample sample = g.placed[bin.first + done + lane];
      values[lane] = samples[blockIdx.y * g.samples + sample.index];
      starts[lane] = sample.cell.x - bin.corner.x + (sample.cell.y - bin.corner.y) * g.tile.x +
                     (sample.cell.z - bin.corner.z) * plane;
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        evaluate_taps<Width>(sample.offset[axis], g.taps[axis], windows[lane] + axis * Width);
      }
    }
    __syncwarp();
    for (unsigned s = 0; s < min(bin.count - done, unsigned{warp_lanes}); ++s) {
#pragma unroll
      for (int tap = lane; tap < Width * Width; tap += warp_lanes) {
        const int x = tap % Width;
        const int y = tap / Width;
        if (x >= g.taps.x || y >= g.taps.y) continue;
        const Complex value = values[s] * (windows[s][x] * windows[s][Width + y]);
        Complex* cell = tile + starts[s] + x + y * g.tile.x;
        if (g.taps.z == 1) {
          *cell += value;
          continue;
        }
        Complex sums[Width];
#pragma unroll
        for (int z = 0; z < Width; ++z) sums[z] = cell[z * plane] + value * windows[s][2 * Width + z];
#pragma unroll
        for (int z = 0; z < Width; ++z) cell[z * plane] = sums[z];
      }
      __syncwarp();
    }
  }

  Complex* grid = grids + blockIdx.y * g.cells;
  for (int i = lane; i < plane; i += warp_lanes) {
    const int in_plane = (bin.corner.x + i % g.tile.x) % g.grid.x + (bin.corner.y + i / g.tile.x) % g.grid.y * g.grid.x;
    for (int z = 0, at = bin.corner.z; z < g.tile.z; ++z, at = fold(at + 1, g.grid.z)) {
      const Complex sum = tile[i + z * plane];
      if (sum.re == 0 && sum.im == 0) continue;
      add_atomically(grid + Index{at} * g.grid.x * g.grid.y + in_plane, sum);
    }
  }
}

constexpr int interpolation_threads = 128;
constexpr int interpolation_group = 4;

/// A thread takes one sample for a group of channels. Sorted neighbours read the same cells, from the L1 cache.
template <int Width>
__global__ void __launch_bounds__(interpolation_threads)
    interpolate_samples(Geometry g, const Complex* __restrict__ grids, Complex* samples, int channels) {
  const Index i = Index{blockIdx.x} * interpolation_threads + threadIdx.x;
  if (i >= g.samples) return;
  const PlacedSample sample = g.placed[i];
  float along_x[Width];
  float along_y[Width];
  evaluate_taps<Width>(sample.offset.x, g.taps.x, along_x);
  evaluate_taps<Width>(sample.offset.y, g.taps.y, along_y);
  const int first = static_cast<int>(blockIdx.y) * interpolation_group;
  for (int channel = first; channel < min(channels, first + interpolation_group); ++channel) {
    Complex sum{0, 0};
    for (int z = 0; z < g.taps.z; ++z) {
      const Complex* plane = grids + channel * g.cells + Index{fold(sample.cell.z + z, g.grid.z)} * g.grid.x * g.grid.y;
      Complex in_plane{0, 0};
#pragma unroll
      for (int y = 0; y < Width; ++y) {
        if (y >= g.taps.y) break;
        const Complex* row = plane + fold(sample.cell.y + y, g.grid.y) * g.grid.x;
        Complex in_row{0, 0};
#pragma unroll
        for (int x = 0; x < Width; ++x) {
          if (x < g.taps.x) in_row += row[fold(sample.cell.x + x, g.grid.x)] * along_x[x];
        }
        in_plane += in_row * along_y[y];
      }
      sum += g.taps.z == 1 ? in_plane : in_plane * Window{Width}.at(sample.offset.z + z - 0.5F * Width);
    }
    samples[channel * g.samples + sample.index] = sum;
  }
}

class TiledGridder final : public Gridder {
 public:
  TiledGridder(Device& device, const Spec& spec, std::uint32_t piece) : device_(device), width_(spec.window.width) {
    const bool volume = spec.grid.x > 1 && spec.grid.y > 1 && spec.grid.z > 1;
    Shape box{};
    for (int axis = 0; axis < 3; ++axis) {
      box[axis] = std::min<Index>(volume ? 8 : 16, spec.grid[axis]);
      geometry_.grid[axis] = static_cast<int>(spec.grid[axis]);
      geometry_.taps[axis] = static_cast<int>(window_taps(spec)[axis]);
      geometry_.tile[axis] = static_cast<int>(box[axis]) + geometry_.taps[axis] - 1;
    }
    BinnedSamples sorted = sort_into_bins(device, spec, box);
    // The crowded bins at the centre of a radial scan are cut up, so that no warp runs long after the others.
    const std::uint32_t most = volume ? 4 * piece : piece;
    std::vector<Bin> pieces;
    for (const Bin& bin : sorted.bins) {
      for (std::uint32_t done = 0; done < bin.count; done += most) {
        pieces.push_back({bin.corner, bin.first + done, std::min(most, bin.count - done)});
      }
    }
    bins_ = to_device(device, pieces);
    placed_ = std::move(sorted.samples);
    geometry_.placed = placed_.data();
    geometry_.samples = placed_.size();
    geometry_.cells = voxels(spec.grid);
  }

  void spread(const Complex* samples, Complex* grids, Index channels) override {
    device_.zero(grids, channels * geometry_.cells * sizeof(Complex));
    if (geometry_.samples == 0) return;
    const std::size_t tile_bytes = sizeof(Complex) * geometry_.tile.x * geometry_.tile.y * geometry_.tile.z;
    with_width<Window::max_width>(width_, [&](auto width) {
      launch(spread_bins<width.value>, dim3(bins_.size(), channels), warp_lanes, tile_bytes, stream_of(device_),
             geometry_, bins_.data(), samples, grids);
    });
  }

  void interpolate(const Complex* grids, Complex* samples, Index channels) override {
    if (geometry_.samples == 0) return;
    const dim3 blocks(ceil_div(geometry_.samples, interpolation_threads), ceil_div(channels, interpolation_group));
    with_width<Window::max_width>(width_, [&](auto width) {
      launch(interpolate_samples<width.value>, blocks, interpolation_threads, 0, stream_of(device_), geometry_, grids,
             samples, static_cast<int>(channels));
    });
  }

 private:
  Device& device_;
  int width_;
  Geometry geometry_{};
  Buffer<PlacedSample> placed_;
  Buffer<Bin> bins_;
};

}  // namespace

Footprint tiled_gridder_footprint(Device& /*device*/, const Gridder::Spec& spec) {
  // A box has at least 64 cells, and a full piece at least 64 samples.
  const Index pieces = std::min(voxels(spec.grid) / 64, spec.count) + spec.count / 64;
  return binning_footprint(spec, {8, 8, 8}) + held<Bin>(pieces);
}

std::unique_ptr<Gridder> make_tiled_gridder(Device& device, const Gridder::Spec& spec, std::uint32_t piece) {
  return std::make_unique<TiledGridder>(device, spec, piece);
}

}  // namespace mrirecon::cuda
