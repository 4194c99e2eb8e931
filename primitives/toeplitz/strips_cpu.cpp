// Where readouts are fully sampled, nothing couples the positions along x. A thread then takes a strip of a few
// columns, each one vector wide, and keeps it in cache through many pairs, so that the maps are nearly all that comes
// from memory.

#include <omp.h>

#include <algorithm>

#include "primitives/core/buffer.hpp"
#include "primitives/core/simd.hpp"
#include "primitives/fft/line_transform.hpp"
#include "primitives/toeplitz/variants.hpp"
#include "primitives/toeplitz/weighting.hpp"

namespace mrirecon::toeplitz {
namespace {

using simd::Complexes;

/// Where a strip lies in a volume: its first voxel, its rows, the distance between them, and its width in voxels.
struct StripPlace {
  Index first;
  Index rows;
  Index stride;
  Index width;
};

/// Brings some rows of a map into the cache, a line at a time.
class Prefetch {
 public:
  Prefetch(const Complex* map, const StripPlace& place)
      : row_(map != nullptr ? map + place.first : nullptr),
        rows_left_(row_ != nullptr ? place.rows : 0),
        place_(place) {}

  void fetch(Index voxels) {
    for (Index done = 0; done < voxels && rows_left_ > 0; done += line_voxels) {
      __builtin_prefetch(row_ + x_, 0, 2);
      if ((x_ += line_voxels) < place_.width) continue;
      x_ = 0;
      if (--rows_left_ > 0) row_ += place_.stride;
    }
  }

 private:
  static constexpr Index line_voxels = 8;

  const Complex* row_;
  Index rows_left_;
  StripPlace place_;
  Index x_ = 0;
};

/// One thread's arrays. Each is [column][row], with a vector for an element.
class Strip {
 public:
  Strip(Device& device, Index columns, Index rows, Index entries)
      : pitch_(rows + 1),
        floats_(2 * simd::widest_lanes() * columns * pitch_),
        memory_(device, floats_for(columns, rows, entries)) {}

  /// The extra row keeps the columns in different sets of the cache.
  static Index floats_for(Index columns, Index rows, Index entries) {
    return 2 * simd::widest_lanes() * (3 * columns * (rows + 1) + entries);
  }

  /// What a LineTransform works on.
  float* line() { return memory_.data() + 3 * floats_; }

  void load_image(const Complex* from, const StripPlace& place) { load(from, nullptr, place, image()); }
  /// Takes the product of a map and a phase, either of which may be null, as the factor of `expand` and `combine`.
  void load_factor(const Complex* map, const Complex* phase, const StripPlace& place) {
    load(map, phase, place, factor());
  }
  void load_sum(const Complex* from, const StripPlace& place) { load(from, nullptr, place, sum()); }
  void clear_sum() { std::fill_n(sum(), floats_, 0.0F); }

  void store_sum(Complex* to, const StripPlace& place) {
    simd::dispatch([to, place, pitch = pitch_, from = sum()]<int Lanes>() {
      for (Index row = 0; row < place.rows; ++row) {
        const auto* entry = reinterpret_cast<const Complexes<Lanes>*>(from) + row;
        for (Index x = 0; x < place.width; x += Lanes, entry += pitch)
          simd::store_some<Lanes>(to + place.first + row * place.stride + x, place.width - x, *entry);
      }
    });
  }

  /// line = factor * image. This and `combine` wait for no memory, so each row fetches so many voxels of the next map.
  void expand(Index column, Prefetch& next, Index voxels) {
    simd::dispatch([&next, voxels, rows = pitch_ - 1, first = column * pitch_, image = image(), factor = factor(),
                    line = line()]<int Lanes>() {
      using Vector = Complexes<Lanes>;
      Prefetch own = next;
      for (Index row = 0; row < rows; ++row) {
        own.fetch(voxels);
        reinterpret_cast<Vector*>(line)[row] =
            reinterpret_cast<const Vector*>(image)[first + row] * reinterpret_cast<const Vector*>(factor)[first + row];
      }
      next = own;
    });
  }

  /// sum += conj(factor) * line
  void combine(Index column, Prefetch& next, Index voxels) {
    simd::dispatch([&next, voxels, rows = pitch_ - 1, first = column * pitch_, sum = sum(), factor = factor(),
                    line = line()]<int Lanes>() {
      using Vector = Complexes<Lanes>;
      Prefetch own = next;
      for (Index row = 0; row < rows; ++row) {
        own.fetch(voxels);
        reinterpret_cast<Vector*>(sum)[first + row] += times_conj(reinterpret_cast<const Vector*>(line)[row],
                                                                  reinterpret_cast<const Vector*>(factor)[first + row]);
      }
      next = own;
    });
  }

 private:
  void load(const Complex* from, const Complex* times, const StripPlace& place, float* to) const {
    simd::dispatch([from, times, place, pitch = pitch_, to]<int Lanes>() {
      // The rows are too short for the processor to see where the next will be.
      constexpr Index ahead = 8;
      for (Index row = 0; row < place.rows; ++row) {
        auto* entry = reinterpret_cast<Complexes<Lanes>*>(to) + row;
        for (Index x = 0; x < place.width; x += Lanes, entry += pitch) {
          const Index at = place.first + row * place.stride + x;
          for (Index i = 0; from != nullptr && row + ahead < place.rows && i < Lanes; i += 8)
            __builtin_prefetch(from + at + ahead * place.stride + i, 0, 2);
          Complexes<Lanes> value{simd::Floats<Lanes>{} + 1.0F, {}};
          if (from != nullptr) value = simd::load_some<Lanes>(from + at, place.width - x);
          if (times != nullptr) value = value * simd::load_some<Lanes>(times + at, place.width - x);
          *entry = value;
        }
      }
    });
  }

  float* image() { return memory_.data(); }
  float* factor() { return memory_.data() + floats_; }
  float* sum() { return memory_.data() + 2 * floats_; }

  Index pitch_;
  Index floats_;
  Buffer<float> memory_;
};

/// Transforms a line, multiplies each entry by its gain, and transforms back.
void convolve_line(const LineTransform& transform, float* line, const float* gains) {
  transform.forward(line);
  simd::dispatch([line, gains, entries = transform.entries()]<int Lanes>() {
    auto* entry = reinterpret_cast<Complexes<Lanes>*>(line);
    for (Index i = 0; i < entries; ++i) entry[i] = entry[i] * gains[i];
  });
  transform.inverse(line);
}

/// A volume is transformed along y first, and only the frequencies at which its kernel is not zero throughout are kept
/// for the pass along z. The fewer those are, the more pairs share a pass.
class StripsOnCpu final : public Toeplitz {
 public:
  StripsOnCpu(Device& device, const Spec& spec)
      : spec_(spec),
        along_y_(spec.shape.y, spec.coupling_of(1)),
        along_z_(spec.shape.z, spec.coupling_of(2)),
        lanes_(simd::widest_lanes()),
        columns_(columns_for(spec)),
        strips_(ceil_div(spec.shape.x, columns_ * lanes_)),
        pairs_(static_cast<int>(spec.channels * spec.terms)),
        kernels_(device, spec.kernels() * along_y_.entries() * along_z_.entries()),
        spectra_(device, spectra_floats(spec)) {
    for (int thread = 0; thread < omp_get_max_threads(); ++thread)
      scratch_.emplace_back(device, columns_, spec.shape.y, along_y_.entries());
  }

  static Outline outline(Device& /*device*/, const Spec& spec) {
    const Index height = entries_along(spec, 1);
    return {held<float>(spec.kernels() * height * entries_along(spec, 2) + spectra_floats(spec) +
                        omp_get_max_threads() * Strip::floats_for(columns_for(spec), spec.shape.y, height)),
            grid_of(spec)};
  }

  [[nodiscard]] Shape grid() const override { return grid_of(spec_); }

  void set_kernel(Index index, const float* kernel) override {
    const Shape extents = grid();
    const float scale = 1.0F / static_cast<float>(voxels(extents));
    for (Index y = 0; y < along_y_.entries(); ++y) {
      for (Index z = 0; z < along_z_.entries(); ++z)
        gains(index, y)[z] = scale * kernel[flat_index(extents, 0, along_y_.frequency(y), along_z_.frequency(z))];
    }
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    const Weighting weighting(spec_, factors);
    if (spec_.shape.z == 1) return apply_to_planes(weighting, x, y);
    for (Index item = 0; item < spec_.batch; ++item)
      apply_to_volume(weighting, item, x + item * weighting.volume, y + item * weighting.volume);
  }

 private:
  static Index entries_along(const Spec& spec, int axis) {
    return LineTransform(spec.shape[axis], spec.coupling_of(axis)).entries();
  }

  /// Strips are narrower where the threads would otherwise lack work.
  static Index columns_for(const Spec& spec) {
    // On a Xeon and on an EPYC, 16 to 128 differed by under a tenth.
    constexpr Index most_voxels = 64;
    const Index all = ceil_div(spec.shape.x, simd::widest_lanes());
    const Index planes = spec.shape.z > 1 ? spec.shape.z : spec.batch;
    const Index widest = std::clamp<Index>(all * planes / omp_get_max_threads(), 1, most_voxels / simd::widest_lanes());
    return ceil_div(all, ceil_div(all, widest));
  }

  static Shape grid_of(const Spec& spec) {
    const auto extent = [&](int axis) {
      return spec.coupling_of(axis) == Coupling::none ? 1 : entries_along(spec, axis);
    };
    return {1, extent(1), extent(2)};
  }

  /// The whole spectrum of one pair, with one entry more in each line along z, for the same reason as in a Strip.
  static Index spectra_floats(const Spec& spec) {
    const Index lanes = simd::widest_lanes();
    if (spec.shape.z == 1) return 0;
    return 2 * lanes * ceil_div(spec.shape.x, lanes) * entries_along(spec, 1) * (entries_along(spec, 2) + 1);
  }

  float* gains(Index kernel, Index y) {
    return kernels_.data() + (kernel * along_y_.entries() + y) * along_z_.entries();
  }

  [[nodiscard]] StripPlace place_of(Index strip, Index z) const {
    const Shape& shape = spec_.shape;
    const Index x = strip * columns_ * lanes_;
    return {flat_index(shape, x, 0, z), shape.y, shape.x, std::min(columns_ * lanes_, shape.x - x)};
  }

  [[nodiscard]] int threads() const { return static_cast<int>(scratch_.size()); }

  static const Complex* next_map(const Weighting& weighting, Index item, int pair, int end) {
    return pair + 1 < end ? weighting.map(item, pair + 1) : nullptr;
  }

  void apply_to_planes(const Weighting& weighting, const Complex* x, Complex* y) {
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads())
    for (Index item = 0; item < spec_.batch; ++item) {
      for (Index number = 0; number < strips_; ++number) {
        Strip& strip = scratch_[omp_get_thread_num()];
        const StripPlace place = place_of(number, 0);
        strip.load_image(x + item * weighting.volume, place);
        strip.clear_sum();
        for (int pair = 0; pair < pairs_; ++pair) {
          strip.load_factor(weighting.map(item, pair), weighting.phase(item, pair), place);
          Prefetch next(next_map(weighting, item, pair, pairs_), place);
          for (Index column = 0; column * lanes_ < place.width; ++column) {
            strip.expand(column, next, lanes_ / 2);
            convolve_line(along_y_, strip.line(), gains(weighting.kernel(item, pair), 0));
            strip.combine(column, next, lanes_ / 2);
          }
        }
        strip.store_sum(y + item * weighting.volume, place);
      }
    }
  }

  /// The entries along y at which any of an item's kernels has a gain.
  std::vector<Index> live_entries(const Weighting& weighting, Index item) {
    std::vector<Index> live;
    for (Index y = 0; y < along_y_.entries(); ++y) {
      bool has_gain = false;
      for (Index term = 0; term < spec_.terms; ++term) {
        const std::span along_z(gains(weighting.kernel(item, 0) + term, y), along_z_.entries());
        has_gain = has_gain || std::ranges::any_of(along_z, [](float gain) { return gain != 0; });
      }
      if (has_gain) live.push_back(y);
    }
    return live;
  }

  /// `spectra_` is [column][pair of the run][live entry along y][entry along z].
  void apply_to_volume(const Weighting& weighting, Index item, const Complex* x, Complex* y) {
    const std::vector<Index> live = live_entries(weighting, item);
    const Index count = std::ssize(live);
    const auto run = static_cast<int>(along_y_.entries() / std::max<Index>(count, 1));
    const Index vector = 2 * lanes_;
    const Index pitch = vector * (along_z_.entries() + 1);
    const auto spectrum = [&](Index column, int pair) {
      return spectra_.data() + (column * run + pair % run) * count * pitch;
    };
#pragma omp parallel num_threads(threads())
    for (int first = 0; first < pairs_; first += run) {
      Strip& strip = scratch_[omp_get_thread_num()];
      const int end = std::min(first + run, pairs_);
#pragma omp for collapse(2) schedule(dynamic)
      for (Index z = 0; z < spec_.shape.z; ++z) {
        for (Index number = 0; number < strips_; ++number) {
          const StripPlace place = place_of(number, z);
          strip.load_image(x, place);
          for (int pair = first; pair < end; ++pair) {
            strip.load_factor(weighting.map(item, pair), weighting.phase(item, pair), place);
            Prefetch next(next_map(weighting, item, pair, end), place);
            for (Index column = 0; column * lanes_ < place.width; ++column) {
              strip.expand(column, next, lanes_);
              along_y_.forward(strip.line());
              float* to = spectrum(number * columns_ + column, pair) + z * vector;
              for (Index i = 0; i < count; ++i) std::copy_n(strip.line() + live[i] * vector, vector, to + i * pitch);
            }
          }
        }
      }
#pragma omp for collapse(3)
      for (Index column = 0; column < ceil_div(spec_.shape.x, lanes_); ++column) {
        for (int pair = first; pair < end; ++pair) {
          for (Index i = 0; i < count; ++i)
            convolve_line(along_z_, spectrum(column, pair) + i * pitch, gains(weighting.kernel(item, pair), live[i]));
        }
      }
#pragma omp for collapse(2) schedule(dynamic)
      for (Index z = 0; z < spec_.shape.z; ++z) {
        for (Index number = 0; number < strips_; ++number) {
          const StripPlace place = place_of(number, z);
          first == 0 ? strip.clear_sum() : strip.load_sum(y, place);
          for (int pair = first; pair < end; ++pair) {
            strip.load_factor(weighting.map(item, pair), weighting.phase(item, pair), place);
            Prefetch next(next_map(weighting, item, pair, end), place);
            for (Index column = 0; column * lanes_ < place.width; ++column) {
              std::fill_n(strip.line(), along_y_.entries() * vector, 0.0F);
              const float* from = spectrum(number * columns_ + column, pair) + z * vector;
              for (Index i = 0; i < count; ++i) std::copy_n(from + i * pitch, vector, strip.line() + live[i] * vector);
              along_y_.inverse(strip.line());
              strip.combine(column, next, lanes_);
            }
          }
          strip.store_sum(y, place);
        }
      }
    }
  }

  Spec spec_;
  LineTransform along_y_;
  LineTransform along_z_;
  Index lanes_;
  /// Of a strip.
  Index columns_;
  Index strips_;
  int pairs_;
  /// [kernel][entry along y][entry along z]
  Buffer<float> kernels_;
  Buffer<float> spectra_;
  std::vector<Strip> scratch_;
};

}  // namespace
}  // namespace mrirecon::toeplitz

namespace mrirecon {

Variant<Toeplitz> toeplitz_by_strips_on_cpu() {
  return {"fused", construct<Toeplitz, toeplitz::StripsOnCpu>, fused_toeplitz_on_cpu().supports};
}

}  // namespace mrirecon
