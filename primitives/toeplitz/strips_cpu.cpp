// Where readouts are fully sampled, nothing couples the positions along x. A thread then takes a strip that is one
// vector wide, and keeps it in cache through many pairs, so that the maps are nearly all that comes from memory.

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

/// Where a strip lies in a volume: its first voxel, its rows, the distance between them, and the lanes that it fills.
struct StripPlace {
  Index first;
  Index rows;
  Index stride;
  Index width;
};

/// The rows of a map that are to be brought into the cache: of every `every`, that at `offset`.
struct Prefetch {
  const Complex* map;
  Index every = 1;
  Index offset = 0;

  template <int Lanes>
  void fetch(const StripPlace& place, Index row) const {
    if (map == nullptr || (row & (every - 1)) != offset) return;
    for (Index i = 0; i < Lanes; i += 8) __builtin_prefetch(map + place.first + row * place.stride + i, 0, 2);
  }
};

/// One thread's arrays, each with a vector for every row of a strip.
class Strip {
 public:
  Strip(Device& device, Index rows, Index entries)
      : floats_(2 * simd::widest_lanes() * (rows + 1)), memory_(device, floats_for(rows, entries)) {}

  /// The odd lengths keep the arrays in different sets of the cache.
  static Index floats_for(Index rows, Index entries) { return 2 * simd::widest_lanes() * (3 * (rows + 1) + entries); }

  /// What a LineTransform works on.
  float* line() { return memory_.data() + 3 * floats_; }

  void load_image(const Complex* from, const StripPlace& place) { load(from, place, image()); }

  void load_sum(const Complex* from, const StripPlace& place) { load(from, place, sum()); }
  void clear_sum() { std::fill_n(sum(), floats_, 0.0F); }

  void store_sum(Complex* to, const StripPlace& place) {
    simd::dispatch([to, place, from = sum()]<int Lanes>() {
      for (Index row = 0; row < place.rows; ++row) {
        simd::store_some<Lanes>(to + place.first + row * place.stride, place.width,
                                reinterpret_cast<const Complexes<Lanes>*>(from)[row]);
      }
    });
  }

  /// Takes the product of a map and a phase, either of which may be null, as the factor of the next two steps.
  void load_factor(const Complex* map, const Complex* phase, const StripPlace& place) {
    simd::dispatch([map, phase, place, to = factor()]<int Lanes>() {
      for (Index row = 0; row < place.rows; ++row) {
        Complexes<Lanes> value{simd::Floats<Lanes>{} + 1.0F, {}};
        if (map != nullptr) value = load_row<Lanes>(map, place, row);
        if (phase != nullptr) value = value * load_row<Lanes>(phase, place, row);
        reinterpret_cast<Complexes<Lanes>*>(to)[row] = value;
      }
    });
  }

  /// line = factor * image. This and `combine` wait for no memory, so each fetches some rows of the next map meanwhile.
  void expand(const StripPlace& place, const Prefetch& next) {
    simd::dispatch([place, next, image = image(), factor = factor(), line = line()]<int Lanes>() {
      using Vector = Complexes<Lanes>;
      for (Index row = 0; row < place.rows; ++row) {
        next.fetch<Lanes>(place, row);
        reinterpret_cast<Vector*>(line)[row] =
            reinterpret_cast<const Vector*>(image)[row] * reinterpret_cast<const Vector*>(factor)[row];
      }
    });
  }

  /// sum += conj(factor) * line
  void combine(const StripPlace& place, const Prefetch& next) {
    simd::dispatch([place, next, sum = sum(), factor = factor(), line = line()]<int Lanes>() {
      using Vector = Complexes<Lanes>;
      for (Index row = 0; row < place.rows; ++row) {
        next.fetch<Lanes>(place, row);
        reinterpret_cast<Vector*>(sum)[row] +=
            times_conj(reinterpret_cast<const Vector*>(line)[row], reinterpret_cast<const Vector*>(factor)[row]);
      }
    });
  }

 private:
  /// The rows are too short for the processor to see where the next will be.
  template <int Lanes>
  static Complexes<Lanes> load_row(const Complex* from, const StripPlace& place, Index row) {
    constexpr Index ahead = 16;
    from += place.first + row * place.stride;
    for (Index i = 0; row + ahead < place.rows && i < Lanes; i += 8)
      __builtin_prefetch(from + ahead * place.stride + i, 0, 2);
    return simd::load_some<Lanes>(from, place.width);
  }

  static void load(const Complex* from, const StripPlace& place, float* to) {
    simd::dispatch([from, place, to]<int Lanes>() {
      for (Index row = 0; row < place.rows; ++row)
        reinterpret_cast<Complexes<Lanes>*>(to)[row] = load_row<Lanes>(from, place, row);
    });
  }

  float* image() { return memory_.data(); }
  float* factor() { return memory_.data() + floats_; }
  float* sum() { return memory_.data() + 2 * floats_; }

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
        strips_(ceil_div(spec.shape.x, lanes_)),
        pairs_(static_cast<int>(spec.channels * spec.terms)),
        kernels_(device, spec.kernels() * along_y_.entries() * along_z_.entries()),
        spectra_(device, spectra_floats(spec)) {
    for (int thread = 0; thread < omp_get_max_threads(); ++thread)
      scratch_.emplace_back(device, spec.shape.y, along_y_.entries());
  }

  static Outline outline(Device& /*device*/, const Spec& spec) {
    const Index height = entries_along(spec, 1);
    return {held<float>(spec.kernels() * height * entries_along(spec, 2) + spectra_floats(spec) +
                        omp_get_max_threads() * Strip::floats_for(spec.shape.y, height)),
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
    return {flat_index(shape, strip * lanes_, 0, z), shape.y, shape.x, shape.x - strip * lanes_};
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
          strip.expand(place, {next_map(weighting, item, pair, pairs_), 2, 0});
          convolve_line(along_y_, strip.line(), gains(weighting.kernel(item, pair), 0));
          strip.combine(place, {next_map(weighting, item, pair, pairs_), 2, 1});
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

  /// `spectra_` is [strip][pair of the run][live entry along y][entry along z].
  void apply_to_volume(const Weighting& weighting, Index item, const Complex* x, Complex* y) {
    const std::vector<Index> live = live_entries(weighting, item);
    const Index count = std::ssize(live);
    const auto run = static_cast<int>(along_y_.entries() / std::max<Index>(count, 1));
    const Index vector = 2 * lanes_;
    const Index pitch = vector * (along_z_.entries() + 1);
    const auto spectrum = [&](Index strip, int pair) {
      return spectra_.data() + (strip * run + pair % run) * count * pitch;
    };
#pragma omp parallel num_threads(threads())
    for (int first = 0; first < pairs_; first += run) {
      Strip& strip = scratch_[omp_get_thread_num()];
      const int end = std::min(first + run, pairs_);
#pragma omp for collapse(2) schedule(dynamic, 4)
      for (Index z = 0; z < spec_.shape.z; ++z) {
        for (Index number = 0; number < strips_; ++number) {
          const StripPlace place = place_of(number, z);
          strip.load_image(x, place);
          for (int pair = first; pair < end; ++pair) {
            strip.load_factor(weighting.map(item, pair), weighting.phase(item, pair), place);
            strip.expand(place, {next_map(weighting, item, pair, end)});
            along_y_.forward(strip.line());
            for (Index i = 0; i < count; ++i)
              std::copy_n(strip.line() + live[i] * vector, vector, spectrum(number, pair) + i * pitch + z * vector);
          }
        }
      }
#pragma omp for collapse(3)
      for (Index number = 0; number < strips_; ++number) {
        for (int pair = first; pair < end; ++pair) {
          for (Index i = 0; i < count; ++i)
            convolve_line(along_z_, spectrum(number, pair) + i * pitch, gains(weighting.kernel(item, pair), live[i]));
        }
      }
#pragma omp for collapse(2) schedule(dynamic, 4)
      for (Index z = 0; z < spec_.shape.z; ++z) {
        for (Index number = 0; number < strips_; ++number) {
          const StripPlace place = place_of(number, z);
          first == 0 ? strip.clear_sum() : strip.load_sum(y, place);
          for (int pair = first; pair < end; ++pair) {
            std::fill_n(strip.line(), along_y_.entries() * vector, 0.0F);
            for (Index i = 0; i < count; ++i)
              std::copy_n(spectrum(number, pair) + i * pitch + z * vector, vector, strip.line() + live[i] * vector);
            along_y_.inverse(strip.line());
            strip.load_factor(weighting.map(item, pair), weighting.phase(item, pair), place);
            strip.combine(place, {next_map(weighting, item, pair, end)});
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
