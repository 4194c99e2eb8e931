#include "primitives/toeplitz/sheet.hpp"

#include <algorithm>
#include <array>

#include "primitives/core/simd.hpp"

namespace mrirecon::toeplitz {
namespace {

using simd::Complexes;
using simd::load_some;
using simd::store_some;

/// Rows that lie apart are too short for the processor to see where the next will be.
template <int Lanes>
void fetch_ahead(const Complex* data, const Rows& rows, Index width, Index row, Index at) {
  const Index ahead = width > 64 ? 2 : 12;
  if (row + ahead >= rows.count) return;
  for (Index i = at + ahead * rows.stride; i < at + ahead * rows.stride + Lanes; i += 8) {
    __builtin_prefetch(data + i, 0, 2);
    if (rows.map != nullptr) __builtin_prefetch(rows.map + i, 0, 2);
  }
}

/// Copies `squares` squares of Lanes x Lanes complex numbers, transposing each. Steps are in entries.
void transpose_squares(const float* from, Index from_step, float* to, Index to_step, Index squares) {
  simd::dispatch([=]<int Lanes>() {
    for (Index square = 0; square < squares; ++square) {
      const auto* in = reinterpret_cast<const simd::Floats<Lanes>*>(from) + 2 * square * from_step;
      auto* out = reinterpret_cast<simd::Floats<Lanes>*>(to) + 2 * square * to_step;
      for (Index part = 0; part < 2; ++part) {
        simd::Floats<Lanes> rows[Lanes];
#pragma GCC unroll 16
        for (Index i = 0; i < Lanes; ++i) rows[i] = in[2 * i + part];
        simd::transpose<Lanes>(rows);
#pragma GCC unroll 16
        for (Index i = 0; i < Lanes; ++i) out[2 * i + part] = rows[i];
      }
    }
  });
}

void mix_lines(const std::array<float*, KernelMatrix::most_items>& lines, KernelMatrix matrix, const float* kernels,
               Index entries) {
  simd::dispatch([lines, matrix, kernels, entries]<int Lanes>() {
    const auto* gains = reinterpret_cast<const simd::Floats<Lanes>*>(kernels);
    Complexes<Lanes> in[KernelMatrix::most_items] = {};
    Complexes<Lanes> out[KernelMatrix::most_items] = {};
    for (Index entry = 0; entry < entries; ++entry, gains += matrix.kernels()) {
      const auto at = [&](int item) { return reinterpret_cast<Complexes<Lanes>*>(lines[item]) + entry; };
      for (int item = 0; item < matrix.items; ++item) in[item] = *at(item);
      matrix.multiply<KernelMatrix::most_items>([&](int number) -> const simd::Floats<Lanes>& { return gains[number]; },
                                                in, out);
      for (int item = 0; item < matrix.items; ++item) {
        *at(item) = out[item];
        out[item] = Complexes<Lanes>();
      }
    }
  });
}

}  // namespace

Sheet::Sheet(Device& device, Index width, Index height, Index row_entries)
    : width_(width),
      lanes_(simd::widest_lanes()),
      columns_(ceil_div(width, lanes_)),
      pitch_(ceil_div(height, lanes_) * lanes_ + 1),
      plane_(device, 2 * lanes_ * pitch_ * columns_),
      row_(device, 2 * lanes_ * std::max(row_entries, columns_ * lanes_)) {}

Footprint Sheet::footprint(Index width, Index height, Index row_entries) {
  const Index lanes = simd::widest_lanes();
  const Index padded_width = ceil_div(width, lanes) * lanes;
  return held<Complex>(padded_width * (ceil_div(height, lanes) * lanes + 1) +
                       lanes * std::max(row_entries, padded_width));
}

// Lanes past the end of an axis are computed and ignored. They must not hold NaN or denormals, which are slow.
void Sheet::clear() {
  plane_.zero();
  row_.zero();
}

float* Sheet::column(Index index) { return plane_.data() + 2 * lanes_ * pitch_ * index; }

void Sheet::load(const Complex* data, const Rows& rows) {
  simd::dispatch([data, rows, plane = plane_.data(), width = width_, pitch = pitch_]<int Lanes>() {
    for (Index row = 0; row < rows.count; ++row) {
      auto* entry = reinterpret_cast<Complexes<Lanes>*>(plane) + row;
      for (Index x = 0; x < width; x += Lanes, entry += pitch) {
        const Index at = row * rows.stride + x;
        fetch_ahead<Lanes>(data, rows, width, row, at);
        Complexes<Lanes> value = load_some<Lanes>(data + at, width - x);
        if (rows.map != nullptr) value = value * load_some<Lanes>(rows.map + at, width - x);
        if (rows.phase != nullptr) value = value * load_some<Lanes>(rows.phase + at, width - x);
        *entry = value;
      }
    }
  });
}

void Sheet::store(Complex* data, const Rows& rows, bool add) {
  simd::dispatch([data, rows, add, plane = plane_.data(), width = width_, pitch = pitch_]<int Lanes>() {
    for (Index row = 0; row < rows.count; ++row) {
      const auto* entry = reinterpret_cast<const Complexes<Lanes>*>(plane) + row;
      for (Index x = 0; x < width; x += Lanes, entry += pitch) {
        const Index at = row * rows.stride + x;
        fetch_ahead<Lanes>(data, rows, width, row, at);
        Complexes<Lanes> value = *entry;
        if (rows.map != nullptr) value = times_conj(value, load_some<Lanes>(rows.map + at, width - x));
        if (rows.phase != nullptr) value = times_conj(value, load_some<Lanes>(rows.phase + at, width - x));
        if (add) value += load_some<Lanes>(data + at, width - x);
        store_some<Lanes>(data + at, width - x, value);
      }
    }
  });
}

void Sheet::transform_columns(const LineTransform& transform) {
  for (Index index = 0; index < columns_; ++index) transform.forward(column(index));
}

void Sheet::restore_columns(const LineTransform& transform) {
  for (Index index = 0; index < columns_; ++index) transform.inverse(column(index));
}

void Sheet::convolve(const LineTransform& along_x, const LineTransform& along_y, const float* kernel) {
  transform_columns(along_y);
  for (Index first = 0; first < along_y.entries(); first += lanes_) {
    float* rows = plane_.data() + 2 * lanes_ * first;
    transpose_squares(rows, pitch_, row_.data(), lanes_, columns_);
    along_x.convolve(row_.data(), kernel + first * along_x.entries());
    transpose_squares(row_.data(), lanes_, rows, pitch_, columns_);
  }
  restore_columns(along_y);
}

void Sheet::convolve(std::span<Sheet> sheets, const LineTransform& along_x, const LineTransform& along_y,
                     const KernelMatrix& matrix, const float* kernels) {
  const Index lanes = sheets.front().lanes_;
  std::array<float*, KernelMatrix::most_items> lines{};
  for (int item = 0; item < matrix.items; ++item) {
    sheets[item].transform_columns(along_y);
    lines[item] = sheets[item].row_.data();
  }
  for (Index first = 0; first < along_y.entries(); first += lanes) {
    for (Sheet& sheet : sheets) {
      transpose_squares(sheet.plane_.data() + 2 * lanes * first, sheet.pitch_, sheet.row_.data(), lanes,
                        sheet.columns_);
      along_x.forward(sheet.row_.data());
    }
    mix_lines(lines, matrix, kernels + first * along_x.entries() * matrix.kernels(), along_x.entries());
    for (Sheet& sheet : sheets) {
      along_x.inverse(sheet.row_.data());
      transpose_squares(sheet.row_.data(), lanes, sheet.plane_.data() + 2 * lanes * first, sheet.pitch_,
                        sheet.columns_);
    }
  }
  for (Sheet& sheet : sheets) sheet.restore_columns(along_y);
}

}  // namespace mrirecon::toeplitz
