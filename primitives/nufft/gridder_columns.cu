// Gridding in 3D. Samples are sorted into columns along z, and within each by z. The windows that start in a column
// cover a tile of 24 x 16 cells in every plane.

#include <algorithm>

#include "primitives/nufft/gridders.cuh"

namespace mrirecon::cuda {
namespace {

constexpr int widest = 7;
constexpr int tile_x = 24;
constexpr int tile_y = 16;
/// Even, so that a pair of cells never straddles the edge of a tile or of the grid.
constexpr int column_x = 18;

/// The samples whose first taps lie in `depth` planes of a column, or some of them.
struct Piece {
  Triple<int> corner;
  int depth;
  std::uint32_t first;
  std::uint32_t count;
};

struct Geometry {
  Triple<int> grid;
  const PlacedSample* placed;
  Index samples;
  Index cells;

  [[nodiscard]] __device__ int in_plane(const Piece& piece, int x, int y) const {
    return (piece.corner.x + x) % grid.x + (piece.corner.y + y) % grid.y * grid.x;
  }
  [[nodiscard]] __device__ Index plane(int z) const { return Index{z} * grid.x * grid.y; }
};

template <int Width>
__device__ float tap(float offset, int j) {
  return Window{Width}.at(offset + static_cast<float>(j) - 0.5F * Width);
}

constexpr int spread_threads = tile_x * tile_y;
constexpr int batch = spread_threads / 3;

/// The windows of a batch of samples, in shared memory.
template <int Width>
struct Batch {
  struct alignas(16) Deep {
    Complex value;
    float along_z[Width];
  };

  /// A thread takes one axis of one sample.
  __device__ void fill(const Piece& piece, const PlacedSample& sample, int s, int axis, const Complex* values) {
    float* taps = axis == 2 ? deep[s].along_z : across[s] + axis * (Width + 1);
    const float offset = axis == 0 ? sample.offset.x : axis == 1 ? sample.offset.y : sample.offset.z;
#pragma unroll
    for (int j = 0; j < Width; ++j) taps[j] = tap<Width>(offset, j);
    if (axis < 2) taps[Width] = 0;
    if (axis == 2) deep[s].value = values[sample.index];
    if (axis == 0) {
      start[s] = (sample.cell.x - piece.corner.x) | (sample.cell.y - piece.corner.y) << 8 |
                 (sample.cell.z - piece.corner.z) << 16;
    }
  }

  Deep deep[batch];
  /// Along x and along y, each followed by a zero for the cells outside the window.
  float across[batch][2 * Width + 3];
  int start[batch];
};

/// A thread owns one (x, y) of the tile, and keeps the sums of the planes that a window can reach in registers. A warp
/// owns 8 x 4 of them, and visits only the samples that touch those. When the samples move on along z, the plane left
/// behind is added to the grid.
template <int Width>
__global__ void __launch_bounds__(spread_threads, 4)
    spread_columns(Geometry g, const Piece* pieces, const Complex* __restrict__ samples, Complex* grids) {
  __shared__ Batch<Width> staged;
  const Piece piece = pieces[blockIdx.x];
  const auto thread = static_cast<int>(threadIdx.x);
  const int lane = thread % warp_lanes;
  const int patch_x = thread / warp_lanes % 3 * 8;
  const int patch_y = thread / warp_lanes / 3 * 4;
  const int x = patch_x + lane % 8;
  const int y = patch_y + lane / 8;
  Complex* cells = grids + blockIdx.y * g.cells + g.in_plane(piece, x, y);
  Complex sums[Width] = {};
  int z = 0;
  int grid_z = piece.corner.z;
  const auto move_on = [&] {
    if (sums[0].re != 0 || sums[0].im != 0) add_atomically(cells + g.plane(grid_z), sums[0]);
#pragma unroll
    for (int j = 1; j < Width; ++j) sums[j - 1] = sums[j];
    sums[Width - 1] = {0, 0};
    grid_z = fold(grid_z + 1, g.grid.z);
  };

  for (unsigned done = 0; done < piece.count; done += batch) {
    const auto count = static_cast<int>(min(piece.count - done, unsigned{batch}));
    if (done > 0) __syncthreads();
    if (const int s = thread % batch; s < count)
      staged.fill(piece, g.placed[piece.first + done + s], s, thread / batch, samples + blockIdx.y * g.samples);
    __syncthreads();
    for (int first = 0; first < count; first += warp_lanes) {
      const int own = staged.start[min(first + lane, count - 1)];
      const bool touches = first + lane < count && static_cast<unsigned>(patch_x + 7 - (own & 255)) < Width + 7 &&
                           static_cast<unsigned>(patch_y + 3 - (own >> 8 & 255)) < Width + 3;
      for (unsigned left = __ballot_sync(~0U, touches); left != 0; left &= left - 1) {
        const int s = first + __ffs(static_cast<int>(left)) - 1;
        const int start = staged.start[s];
        const auto deep = staged.deep[s];
        const float weight =
            staged.across[s][min(static_cast<unsigned>(x - (start & 255)), unsigned{Width})] *
            staged.across[s][Width + 1 + min(static_cast<unsigned>(y - (start >> 8 & 255)), unsigned{Width})];
#pragma unroll 1
        for (; z < start >> 16; ++z) move_on();
        const Complex value = deep.value * weight;
#pragma unroll
        for (int j = 0; j < Width; ++j) sums[j] += value * deep.along_z[j];
      }
    }
  }
#pragma unroll
  for (int j = 0; j < Width; ++j) move_on();
}

constexpr int row_pairs = tile_x / 2;
constexpr int interpolation_threads = row_pairs * tile_y;
constexpr int interpolation_depth = 8;
constexpr int team = 8;

/// The piece's planes are copied to shared memory. Eight lanes then take a sample: four pairs of cells in each of two
/// rows, which fill the banks exactly.
template <int Width>
__global__ void __launch_bounds__(interpolation_threads, 5)
    interpolate_columns(Geometry g, const Piece* pieces, const Complex* __restrict__ grids, Complex* samples) {
  constexpr int planes = interpolation_depth + Width - 1;
  __shared__ float4 tile[planes][interpolation_threads];
  const Piece piece = pieces[blockIdx.x];
  const auto thread = static_cast<int>(threadIdx.x);
  const Complex* cells = grids + blockIdx.y * g.cells + g.in_plane(piece, thread % row_pairs * 2, thread / row_pairs);
#pragma unroll
  for (int z = 0; z < planes; ++z) {
    // Planes past the piece's repeat its last, so that no load waits for a branch.
    const int from = fold(piece.corner.z + min(z, piece.depth + Width - 2), g.grid.z);
    tile[z][thread] = *reinterpret_cast<const float4*>(cells + g.plane(from));
  }
  __syncthreads();

  const int member = thread % team;
  const int warp_first = thread / warp_lanes * (warp_lanes / team);
  for (unsigned done = 0; done + warp_first < piece.count; done += interpolation_threads / team) {
    const unsigned s = done + thread / team;
    const PlacedSample sample = g.placed[piece.first + min(s, piece.count - 1)];
    const float inside = member < Width ? 1.0F : 0.0F;
    const float tap_x = inside * tap<Width>(sample.offset.x, member);
    const float tap_y = inside * tap<Width>(sample.offset.y, member);
    const float tap_z = tap<Width>(sample.offset.z, member);
    float along_z[Width];
#pragma unroll
    for (int z = 0; z < Width; ++z) along_z[z] = __shfl_sync(~0U, tap_z, z, team);

    const int x = sample.cell.x - piece.corner.x;
    const float4* pairs =
        tile[sample.cell.z - piece.corner.z] + (sample.cell.y - piece.corner.y) * row_pairs + x / 2 + member % 4;
    Complex even{0, 0};
    Complex odd{0, 0};
#pragma unroll
    for (int rows = 0; rows < Width; rows += 2) {
      const int y = rows + member / 4;
      Complex first{0, 0};
      Complex second{0, 0};
#pragma unroll
      for (int z = 0; z < Width; ++z) {
        const float4 pair = pairs[z * interpolation_threads + min(y, Width - 1) * row_pairs];
        first += Complex{pair.x, pair.y} * along_z[z];
        second += Complex{pair.z, pair.w} * along_z[z];
      }
      const float weight = __shfl_sync(~0U, tap_y, y, team);
      even += first * weight;
      odd += second * weight;
    }
    // A window that starts on an odd cell gives the cell before it the zero of the last member.
    const int j = member % 4 * 2 - x % 2;
    Complex sum = even * __shfl_sync(~0U, tap_x, j & (team - 1), team) + odd * __shfl_sync(~0U, tap_x, j + 1, team);
#pragma unroll
    for (int distance = team / 2; distance > 0; distance /= 2)
      sum += {__shfl_xor_sync(~0U, sum.re, distance), __shfl_xor_sync(~0U, sum.im, distance)};
    if (member == 0 && s < piece.count) samples[blockIdx.y * g.samples + sample.index] = sum;
  }
}

/// Joins the planes of each column, and cuts up the crowded ones at the centre of a radial scan.
std::vector<Piece> pieces_of(const std::vector<Bin>& bins, int depth, std::uint32_t most) {
  std::vector<Piece> pieces;
  for (const Bin& bin : bins) {
    for (std::uint32_t done = 0; done < bin.count;) {
      const auto continues = [&](const Piece& last) {
        return last.corner.x == bin.corner.x && last.corner.y == bin.corner.y && bin.corner.z < last.corner.z + depth &&
               last.count < most;
      };
      if (pieces.empty() || !continues(pieces.back())) pieces.push_back({bin.corner, 0, bin.first + done, 0});
      Piece& piece = pieces.back();
      const std::uint32_t taken = std::min(most - piece.count, bin.count - done);
      piece.depth = bin.corner.z - piece.corner.z + 1;
      piece.count += taken;
      done += taken;
    }
  }
  return pieces;
}

class ColumnGridder final : public Gridder {
 public:
  ColumnGridder(Device& device, const Spec& spec) : device_(device), width_(spec.window.width) {
    BinnedSamples sorted = sort_into_bins(device, spec, {column_x, tile_y + 1 - width_, 1}, {2, 0, 1});
    // Enough pieces to fill the GPU, and otherwise long ones.
    const auto most = static_cast<std::uint32_t>(std::clamp<Index>(sorted.samples.size() / 2048 / batch, 1, 8) * batch);
    to_spread_ = to_device(device, pieces_of(sorted.bins, 64, most));
    to_interpolate_ = to_device(device, pieces_of(sorted.bins, interpolation_depth, most));
    placed_ = std::move(sorted.samples);
    for (int axis = 0; axis < 3; ++axis) geometry_.grid[axis] = static_cast<int>(spec.grid[axis]);
    geometry_.placed = placed_.data();
    geometry_.samples = placed_.size();
    geometry_.cells = voxels(spec.grid);
  }

  void spread(const Complex* samples, Complex* grids, Index channels) override {
    device_.zero(grids, channels * geometry_.cells * sizeof(Complex));
    if (geometry_.samples == 0) return;
    with_width<widest>(width_, [&](auto width) {
      launch(spread_columns<width.value>, dim3(to_spread_.size(), channels), spread_threads, 0, stream_of(device_),
             geometry_, to_spread_.data(), samples, grids);
    });
  }

  void interpolate(const Complex* grids, Complex* samples, Index channels) override {
    if (geometry_.samples == 0) return;
    with_width<widest>(width_, [&](auto width) {
      launch(interpolate_columns<width.value>, dim3(to_interpolate_.size(), channels), interpolation_threads, 0,
             stream_of(device_), geometry_, to_interpolate_.data(), grids, samples);
    });
  }

 private:
  Device& device_;
  int width_;
  Geometry geometry_{};
  Buffer<PlacedSample> placed_;
  Buffer<Piece> to_spread_;
  Buffer<Piece> to_interpolate_;
};

}  // namespace

Footprint column_gridder_footprint(Device& /*device*/, const Gridder::Spec& spec) {
  const Shape box{column_x, tile_y + 1 - spec.window.width, 1};
  const Index pieces =
      std::min(voxels(spec.grid) / (voxels(box) * interpolation_depth), spec.count) + spec.count / Index{batch};
  return binning_footprint(spec, box) + held<Piece>(2 * pieces);
}

std::unique_ptr<Gridder> make_column_gridder(Device& device, const Gridder::Spec& spec) {
  return std::make_unique<ColumnGridder>(device, spec);
}

bool fits_columns(const Gridder::Spec& spec) {
  return !spec.stored && spec.window.width <= widest && spec.grid.x % 2 == 0 && spec.grid.y > 1 && spec.grid.z >= 16;
}

}  // namespace mrirecon::cuda
