#include <omp.h>

#include <algorithm>
#include <array>

#include "primitives/fft/butterfly.hpp"
#include "primitives/fft/line_transform.hpp"
#include "primitives/nufft/bins.hpp"
#include "primitives/nufft/tap_polynomials.hpp"
#include "primitives/nufft/variants.hpp"

namespace mrirecon {
namespace {

using simd::Complexes;
using simd::Floats;

/// One axis of the grid, and where its transform leaves each frequency. The list runs on past the periodic edge.
struct Axis {
  Axis(Index voxels, Index cells, const Window& window)
      : size(voxels),
        extent(cells),
        transform(cells, Coupling::circular),
        gains(window.corrections(voxels, cells)),
        entry_of(cells + 32) {
    gains.resize(size + 16);
    for (Index entry = 0; entry < extent; ++entry) entry_of[transform.frequency(entry)] = entry;
    for (Index cell = extent; cell < std::ssize(entry_of); ++cell) entry_of[cell] = entry_of[cell - extent];
  }

  [[nodiscard]] Index cell_of(Index voxel) const { return wrap(voxel - size / 2, extent); }

  Index size;
  Index extent;
  LineTransform transform;
  std::vector<float> gains;
  std::vector<Index> entry_of;
};

/// Transposes a square of complex numbers from the vectors `from(i)` to `to(i, vector)`.
template <int Lanes, class From, class To>
void transpose_square(const From& from, const To& to) {
  Floats<Lanes> re[Lanes];
  Floats<Lanes> im[Lanes];
#pragma GCC unroll 16
  for (int i = 0; i < Lanes; ++i) {
    const Complexes<Lanes> value = from(i);
    re[i] = value.re;
    im[i] = value.im;
  }
  simd::transpose<Lanes>(re);
  simd::transpose<Lanes>(im);
#pragma GCC unroll 16
  for (int i = 0; i < Lanes; ++i) to(i, Complexes<Lanes>{re[i], im[i]});
}

/// In 2D a thread takes a whole channel, and the grid never exists. The image is transformed along y into a sheet, with
/// lanes along x. A band of rows at a time is then transformed along x, with lanes along y, into a ring of rows that
/// the samples of those rows are interpolated from. All of that stays in the thread's cache.
class BandedNufft final : public Nufft {
 public:
  BandedNufft(Device& device, const Spec& spec)
      : device_(device),
        window_(Window::for_accuracy(spec.accuracy)),
        polynomials_(window_),
        x_(spec.shape.x, oversampled_grid(spec.shape).x, window_),
        y_(spec.shape.y, oversampled_grid(spec.shape).y, window_),
        width_(width_for(spec.shape)),
        pitch_(pitch_for(spec.shape)),
        each_(scratch_for(spec.shape)),
        threads_(threads_for(spec)) {
    move_points(spec.points);
    scratch_ = Buffer<Complex>(device, threads_ * each_);
  }

  static Footprint outline(Device& /*device*/, const Spec& spec) {
    const Shape grid = oversampled_grid(spec.shape);
    return binning_footprint({.grid = grid, .window = {}, .count = spec.count}, {grid.x, 1, 1}) +
           held<Complex>(threads_for(spec) * scratch_for(spec.shape));
  }

  static bool supports(const Spec& spec) {
    return spec.shape.x > 1 && spec.shape.y > 1 && spec.shape.z == 1 && !spec.stored;
  }

  void move_points(std::span<const KPoint> points) override {
    sorted_ = sort_into_bins(device_, {{x_.extent, y_.extent, 1}, points, window_}, {x_.extent, 1, 1});
  }

  void forward(const Complex* images, Complex* samples, Index channels) override {
    for_each_channel(channels, [&]<int Lanes>(const Work<Lanes>& work, Index channel) {
      load_sheet(work, images + channel * x_.size * y_.size);
      auto bin = sorted_.bins.begin();
      for (Index band = 0; bin != sorted_.bins.end(); band += Lanes) {
        make_band(work, band);
        for (; bin != sorted_.bins.end() && bin->corner.y + window_.width <= band + Lanes; ++bin)
          interpolate(work, *bin, samples + channel * sorted_.samples.size());
      }
    });
  }

  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    for_each_channel(channels, [&]<int Lanes>(const Work<Lanes>& work, Index channel) {
      std::fill_n(reinterpret_cast<float*>(work.sheet), 2 * each_, 0.0F);
      auto bin = sorted_.bins.begin();
      for (Index band = 0; band < y_.extent + window_.width - 1; band += Lanes) {
        for (; bin != sorted_.bins.end() && bin->corner.y < band + Lanes; ++bin)
          spread(work, *bin, samples + channel * sorted_.samples.size());
        take_band(work, band);
      }
      store_sheet(work, images + channel * x_.size * y_.size);
    });
  }

 private:
  /// Holds a band of the widest vectors and the rest of a window.
  static constexpr Index ring_rows = 32;

  static Index width_for(const Shape& shape) { return ceil_div(shape.x, 16) * 16; }
  static Index pitch_for(const Shape& shape) {
    return ceil_div(oversampled_grid(shape).x + Window::max_width, 16) * 16 + 8;
  }
  static Index scratch_for(const Shape& shape) {
    const Shape grid = oversampled_grid(shape);
    return width_for(shape) * (grid.y + 1) + 16 * grid.x + ring_rows * pitch_for(shape);
  }
  static int threads_for(const Spec& spec) {
    return static_cast<int>(channels_at_once(spec.shape, std::min<Index>(spec.channels, omp_get_max_threads())));
  }

  template <int Lanes>
  struct Work {
    /// [x / Lanes][y entry], with one entry to spare against cache conflicts.
    Complexes<Lanes>* sheet;
    Complexes<Lanes>* line;
    Complex* ring;
  };

  template <class Task>
  void for_each_channel(Index channels, const Task& task) {
    // A team of another size would make OpenMP end threads and start them again.
#pragma omp parallel for schedule(static, 1) if (channels > 1 && threads_ > 1)
    for (Index worker = 0; worker < threads_; ++worker) {
      Complex* sheet = scratch_.data() + worker * each_;
      Complex* line = sheet + width_ * (y_.extent + 1);
      for (Index channel = worker; channel < channels; channel += threads_) {
        simd::dispatch([&]<int Lanes>() {
          using Entry = Complexes<Lanes>;
          task(Work<Lanes>{reinterpret_cast<Entry*>(sheet), reinterpret_cast<Entry*>(line), line + 16 * x_.extent},
               channel);
        });
      }
    }
  }

  template <int Lanes>
  [[nodiscard]] Complexes<Lanes>* column(const Work<Lanes>& work, Index x) const {
    return work.sheet + x / Lanes * (y_.extent + 1);
  }

  template <int Lanes>
  [[nodiscard]] Complex* row(const Work<Lanes>& work, Index y) const {
    return work.ring + (y & (ring_rows - 1)) * pitch_;
  }

  template <int Lanes>
  [[nodiscard]] Complexes<Lanes> corrected(const Complexes<Lanes>& value, Index x, Index y) const {
    Floats<Lanes> gain;
    simd::load<Lanes>(gain, x_.gains.data() + x);
    gain *= y_.gains[y];
    return {value.re * gain, value.im * gain};
  }

  template <int Lanes>
  static void zero_padding(const Axis& axis, Complexes<Lanes>* line) {
    for (Index cell = axis.size - axis.size / 2; cell < axis.extent - axis.size / 2; ++cell)
      line[cell] = Complexes<Lanes>{};
  }

  template <int Lanes>
  void load_sheet(const Work<Lanes>& work, const Complex* image) const {
    for (Index y = 0; y < y_.size; ++y) {
      for (Index x = 0; x < x_.size; x += Lanes)
        column(work, x)[y_.cell_of(y)] =
            corrected<Lanes>(simd::load_some<Lanes>(image + y * x_.size + x, x_.size - x), x, y);
    }
    for (Index x = 0; x < x_.size; x += Lanes) {
      zero_padding<Lanes>(y_, column(work, x));
      y_.transform.forward(reinterpret_cast<float*>(column(work, x)));
    }
  }

  template <int Lanes>
  void store_sheet(const Work<Lanes>& work, Complex* image) const {
    for (Index x = 0; x < x_.size; x += Lanes) y_.transform.inverse(reinterpret_cast<float*>(column(work, x)));
    for (Index y = 0; y < y_.size; ++y) {
      for (Index x = 0; x < x_.size; x += Lanes)
        simd::store_some<Lanes>(image + y * x_.size + x, x_.size - x,
                                corrected<Lanes>(column(work, x)[y_.cell_of(y)], x, y));
    }
  }

  template <int Lanes>
  void make_band(const Work<Lanes>& work, Index band) const {
    zero_padding<Lanes>(x_, work.line);
    for (Index x = 0; x < x_.size; x += Lanes) {
      transpose_square<Lanes>([&](int i) { return column(work, x)[y_.entry_of[band + i]]; },
                              [&](int i, const Complexes<Lanes>& value) {
                                if (x + i < x_.size) work.line[x_.cell_of(x + i)] = value;
                              });
    }
    x_.transform.forward(reinterpret_cast<float*>(work.line));
    for (Index x = 0; x < x_.extent + Window::max_width; x += Lanes) {
      transpose_square<Lanes>(
          [&](int i) { return work.line[x_.entry_of[x + i]]; },
          [&](int i, const Complexes<Lanes>& value) { simd::store_joined<Lanes>(row(work, band + i) + x, value); });
    }
  }

  /// The adjoint of `make_band`, which leaves the band's rows zero.
  template <int Lanes>
  void take_band(const Work<Lanes>& work, Index band) const {
    for (Index x = 0; x < x_.extent + Window::max_width; x += Lanes) {
      transpose_square<Lanes>(
          [&](int i) {
            const Complexes<Lanes> value = simd::load_split<Lanes>(row(work, band + i) + x);
            std::fill_n(row(work, band + i) + x, Lanes, Complex{0, 0});
            return value;
          },
          [&](int i, const Complexes<Lanes>& value) {
            Complexes<Lanes>& entry = work.line[x_.entry_of[x + i]];
            entry = x + i < x_.extent ? value : entry + value;
          });
    }
    x_.transform.inverse(reinterpret_cast<float*>(work.line));
    for (Index x = 0; x < x_.size; x += Lanes) {
      transpose_square<Lanes>(
          [&](int i) { return x + i < x_.size ? work.line[x_.cell_of(x + i)] : Complexes<Lanes>{}; },
          [&](int i, const Complexes<Lanes>& value) { column(work, x)[y_.entry_of[band + i]] += value; });
    }
  }

  /// The vectors that eight cells fill.
  template <int Lanes>
  static constexpr int parts = 2 * Window::max_width / Lanes;

  /// Calls `use(sample, along_x, along_y)` with each sample's window, along x once for each float of eight cells.
  template <int Lanes, class Use>
  void for_each_sample(const Bin& bin, const Complex* values, const Use& use) const {
    constexpr Index batch = 3;
    constexpr Index ahead = 24;
    const PlacedSample* samples = sorted_.samples.data();
    const Index end = Index{bin.first} + bin.count;
    for (Index first = bin.first; first < end; first += batch) {
      float offsets[2 * batch];
      float taps[2 * batch][Window::max_width];
      butterfly::unroll<batch>([&](auto i) {
        __builtin_prefetch(values + samples[std::min(first + i.value + ahead, sorted_.samples.size() - 1)].index);
        offsets[2 * i.value] = samples[std::min(first + i.value, end - 1)].offset.x;
        offsets[2 * i.value + 1] = samples[std::min(first + i.value, end - 1)].offset.y;
      });
      polynomials_.evaluate<Lanes>(offsets, taps);
      for (Index i = 0; i < std::min(batch, end - first); ++i) {
        Floats<Window::max_width> single;
        simd::load<Window::max_width>(single, taps[2 * i]);
        Floats<Lanes> along_x[parts<Lanes>];
        [&]<int... I>(std::integer_sequence<int, I...>) {
          butterfly::unroll<parts<Lanes>>([&](auto part) {
            along_x[part.value] = __builtin_shufflevector(single, single, ((decltype(part)::value * Lanes + I) / 2)...);
          });
        }
        (std::make_integer_sequence<int, Lanes>{});
        use(samples[first + i], along_x, taps[2 * i + 1]);
      }
    }
  }

  /// The rows that the windows of a bin cover.
  template <int Lanes>
  [[nodiscard]] std::array<Complex*, Window::max_width> rows_of(const Work<Lanes>& work, const Bin& bin) const {
    std::array<Complex*, Window::max_width> rows{};
    for (int y = 0; y < Window::max_width; ++y) rows[y] = row(work, bin.corner.y + y);
    return rows;
  }

  template <int Lanes>
  void interpolate(const Work<Lanes>& work, const Bin& bin, Complex* samples) const {
    const auto rows = rows_of(work, bin);
    const int width = window_.width;
    for_each_sample<Lanes>(bin, samples,
                           [&](const PlacedSample& sample, const Floats<Lanes>* along_x, const float* along_y) {
                             Floats<Lanes> sums[parts<Lanes>] = {};
                             const Index x = sample.cell.x;
                             for (int y = 0; y < width; ++y) {
                               const Complex* cells = rows[y] + x;
#pragma GCC unroll 4
                               for (int part = 0; part < parts<Lanes>; ++part) {
                                 Floats<Lanes> values;
                                 simd::load<Lanes>(values, cells + part * Lanes / 2);
                                 sums[part] += values * along_y[y];
                               }
                             }
                             Floats<Lanes> sum = sums[0] * along_x[0];
#pragma GCC unroll 4
                             for (int part = 1; part < parts<Lanes>; ++part) sum += sums[part] * along_x[part];
                             samples[sample.index] = simd::sum_pairs<Lanes>(sum);
                           });
  }

  template <int Lanes>
  void spread(const Work<Lanes>& work, const Bin& bin, const Complex* samples) const {
    const auto rows = rows_of(work, bin);
    const int width = window_.width;
    for_each_sample<Lanes>(bin, samples, [&](const PlacedSample& sample, Floats<Lanes>* along_x, const float* along_y) {
      Floats<Lanes> value;
      simd::repeat_pair<Lanes>(value, samples[sample.index]);
#pragma GCC unroll 4
      for (int part = 0; part < parts<Lanes>; ++part) along_x[part] *= value;
      const Index x = sample.cell.x;
      for (int y = 0; y < width; ++y) {
        Complex* cells = rows[y] + x;
#pragma GCC unroll 4
        for (int part = 0; part < parts<Lanes>; ++part) {
          Floats<Lanes> sum;
          simd::load<Lanes>(sum, cells + part * Lanes / 2);
          simd::store<Lanes>(cells + part * Lanes / 2, sum + along_x[part] * along_y[y]);
        }
      }
    });
  }

  Device& device_;
  Window window_;
  TapPolynomials polynomials_;
  Axis x_;
  Axis y_;
  /// In elements: the sheet's width, a row of the ring, and a thread's scratch.
  Index width_;
  Index pitch_;
  Index each_;
  int threads_;
  BinnedSamples sorted_;
  Buffer<Complex> scratch_;
};

}  // namespace

Variant<Nufft> banded_nufft_on_cpu() { return {"banded", construct<Nufft, BandedNufft>, BandedNufft::supports}; }

}  // namespace mrirecon
