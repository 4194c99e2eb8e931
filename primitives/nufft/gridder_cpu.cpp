#include <omp.h>

#include <algorithm>
#include <map>

#include "primitives/core/buffer.hpp"
#include "primitives/nufft/bins.hpp"
#include "primitives/nufft/tap_polynomials.hpp"
#include "primitives/nufft/variants.hpp"

namespace mrirecon {
namespace {

/// Channels are gridded together in groups of up to this many, so that a sample's window is evaluated once for them.
constexpr Index max_group = 8;
/// The floats in one row of a footprint, for the largest group.
constexpr Index max_row = 2 * max_group * Window::max_width;

/// A thread takes a bin and a group of channels, and works on a tile of the grid laid out [z][y][x][channel], where a
/// row of a sample's footprint is one run of vectors. Tiles overlap, so spreading takes the bins by colour: those of
/// one colour never touch, and the sums come out the same on any number of threads.
class TiledGridder final : public Gridder {
 public:
  TiledGridder(Device& device, const Spec& spec)
      : device_(device),
        grid_(spec.grid),
        taps_(window_taps(spec)),
        polynomials_(spec.window),
        threads_(omp_get_max_threads()) {
    const Shape box = box_for(spec);
    tile_ = tile_for(spec);
    sorted_ = sort_into_bins(device, spec, box);
    for (const Bin& bin : sorted_.bins) {
      int colour = 0;
      for (int axis = 0; axis < 3; ++axis) colour = 4 * colour + colour_along(bin.corner[axis], box[axis], grid_[axis]);
      colours_[colour].push_back(bin);
    }
    tile_floats_ = floats_for(tile_);
    tiles_ = Buffer<float>(device, tile_floats_ * threads_);
    tiles_.zero();
  }

  static Footprint outline(Device& /*device*/, const Spec& spec) {
    return binning_footprint(spec, box_for(spec)) + held<float>(floats_for(tile_for(spec)) * omp_get_max_threads());
  }

  void spread(const Complex* samples, Complex* grids, Index channels) override {
    device_.zero(grids, channels * voxels(grid_) * sizeof(Complex));
    for (const auto& colour : colours_) {
      for_each_task(colour.second, channels, [&](const Bin& bin, Index first, Index group, Complex* tile) {
        std::fill_n(tile, group * voxels(tile_), Complex{0, 0});
        spread_bin(bin, samples + first * count(), group, reinterpret_cast<float*>(tile));
        for_each_cell(bin, group,
                      [&](Index in_tile, Index in_grids) { grids[first * voxels(grid_) + in_grids] += tile[in_tile]; });
      });
    }
  }

  void interpolate(const Complex* grids, Complex* samples, Index channels) override {
    for_each_task(sorted_.bins, channels, [&](const Bin& bin, Index first, Index group, Complex* tile) {
      for_each_cell(bin, group,
                    [&](Index in_tile, Index in_grids) { tile[in_tile] = grids[first * voxels(grid_) + in_grids]; });
      interpolate_bin(bin, reinterpret_cast<const float*>(tile), group, samples + first * count());
    });
  }

 private:
  static Shape box_for(const Spec& spec) {
    const Shape& grid = spec.grid;
    const Index edge = grid.x > 1 && grid.y > 1 && grid.z > 1 ? 8 : 16;
    return {std::min(edge, grid.x), std::min(edge, grid.y), std::min(edge, grid.z)};
  }

  static Shape tile_for(const Spec& spec) {
    Shape tile = box_for(spec);
    for (int axis = 0; axis < 3; ++axis) tile[axis] += window_taps(spec)[axis] - 1;
    return tile;
  }

  static Index floats_for(const Shape& tile) { return ceil_div(2 * max_group * voxels(tile) + max_row, 16) * 16; }

  /// Bins alternate between two colours. Where that fails across the periodic edge, the last two get their own.
  static int colour_along(Index corner, Index box, Index extent) {
    const Index from_end = ceil_div(extent, box) - 1 - corner / box;
    return static_cast<int>(extent % (2 * box) != 0 && from_end < 2 ? 2 + from_end : corner / box % 2);
  }

  [[nodiscard]] Index count() const { return sorted_.samples.size(); }

  template <class Task>
  void for_each_task(const std::vector<Bin>& bins, Index channels, const Task& task) {
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads_) if (count() * channels > 4096)
    for (Index first = 0; first < channels; first += max_group) {
      for (Index bin = 0; bin < std::ssize(bins); ++bin) {
        auto* tile = reinterpret_cast<Complex*>(tiles_.data() + tile_floats_ * omp_get_thread_num());
        task(bins[bin], first, std::min(max_group, channels - first), tile);
      }
    }
  }

  template <class Visit>
  void for_each_cell(const Bin& bin, Index group, const Visit& visit) const {
    const Shape grid = grid_;
    const Shape tile = tile_;
    const Index before_edge = std::min(tile.x, grid.x - bin.corner.x);
    for (Index channel = 0; channel < group; ++channel) {
      for (Index z = 0; z < tile.z; ++z) {
        for (Index y = 0; y < tile.y; ++y) {
          const Index to = flat_index(tile, 0, y, z) * group + channel;
          const Index from = channel * voxels(grid) +
                             flat_index(grid, bin.corner.x, (bin.corner.y + y) % grid.y, (bin.corner.z + z) % grid.z);
          for (Index x = 0; x < before_edge; ++x) visit(to + x * group, from + x);
          for (Index x = before_edge; x < tile.x; ++x)
            visit(to + x * group, from - bin.corner.x + (bin.corner.x + x) % grid.x);
        }
      }
    }
  }

  /// A sample's window, and where its footprint starts in the tile.
  struct Taps {
    float along[3][Window::max_width];
    Index cell;
  };

  template <int Lanes>
  [[nodiscard]] Taps taps_of(const PlacedSample& sample, const Bin& bin) const {
    Taps taps;
    polynomials_.evaluate<Lanes>({sample.offset.x, sample.offset.y, sample.offset.z}, taps.along);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
      if (taps_[axis] == 1) taps.along[axis][0] = 1;
    }
    taps.cell =
        flat_index(tile_, sample.cell.x - bin.corner.x, sample.cell.y - bin.corner.y, sample.cell.z - bin.corner.z);
    return taps;
  }

  void spread_bin(const Bin& bin, const Complex* samples, Index group, float* tile) const {
    simd::dispatch([&, group, tile, size = taps_, extent = tile_]<int Lanes>() {
      // Past the footprint the row stays zero, so that whole vectors can be added.
      Complex row[max_row / 2 + Lanes] = {};
      for (const PlacedSample& sample : std::span(sorted_.samples.data() + bin.first, bin.count)) {
        const Taps taps = taps_of<Lanes>(sample, bin);
        for (Index channel = 0; channel < group; ++channel) {
          const Complex value = samples[channel * count() + sample.index];
          for (Index x = 0; x < size.x; ++x) row[x * group + channel] = value * taps.along[0][x];
        }
        for (Index i = 0; i < 2 * group * size.x; i += Lanes) {
          simd::Floats<Lanes> values;
          simd::load<Lanes>(values, row + i / 2);
          for (Index z = 0; z < size.z; ++z) {
            const simd::Floats<Lanes> in_plane = values * taps.along[2][z];
            float* to = tile + 2 * group * (taps.cell + flat_index(extent, 0, 0, z)) + i;
            for (Index y = 0; y < size.y; ++y, to += 2 * group * extent.x) {
              simd::Floats<Lanes> sum;
              simd::load<Lanes>(sum, to);
              simd::store<Lanes>(to, sum + in_plane * taps.along[1][y]);
            }
          }
        }
      }
    });
  }

  void interpolate_bin(const Bin& bin, const float* tile, Index group, Complex* samples) const {
    simd::dispatch([&, group, tile, size = taps_, extent = tile_]<int Lanes>() {
      Complex row[max_row / 2 + Lanes] = {};
      for (const PlacedSample& sample : std::span(sorted_.samples.data() + bin.first, bin.count)) {
        const Taps taps = taps_of<Lanes>(sample, bin);
        for (Index i = 0; i < 2 * group * size.x; i += Lanes) {
          simd::Floats<Lanes> sum{};
          for (Index z = 0; z < size.z; ++z) {
            simd::Floats<Lanes> in_plane{};
            const float* from = tile + 2 * group * (taps.cell + flat_index(extent, 0, 0, z)) + i;
            for (Index y = 0; y < size.y; ++y, from += 2 * group * extent.x) {
              simd::Floats<Lanes> values;
              simd::load<Lanes>(values, from);
              in_plane += values * taps.along[1][y];
            }
            sum += in_plane * taps.along[2][z];
          }
          simd::store<Lanes>(row + i / 2, sum);
        }
        for (Index channel = 0; channel < group; ++channel) {
          Complex value{0, 0};
          for (Index x = 0; x < size.x; ++x) value += row[x * group + channel] * taps.along[0][x];
          samples[channel * count() + sample.index] = value;
        }
      }
    });
  }

  Device& device_;
  Shape grid_;
  Shape taps_;
  Shape tile_{};
  TapPolynomials polynomials_;
  int threads_;
  BinnedSamples sorted_;
  std::map<int, std::vector<Bin>> colours_;
  Index tile_floats_ = 0;
  Buffer<float> tiles_;
};

}  // namespace

Variant<Gridder> tiled_gridder_on_cpu() { return {"tiled", construct<Gridder, TiledGridder>, computes_windows}; }

}  // namespace mrirecon
