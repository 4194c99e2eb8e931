#include "recon/assembly/ghost_search.hpp"

#include <Eigen/LU>
#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

/// The voxels along y that are taken together, the phases at which the cost is computed, and the most columns.
constexpr Index block_voxels = 4;
constexpr Index trial_phases = 32;
constexpr Index most_columns = 48;
/// Relative to the mean power of a voxel. Differences below this do not count.
constexpr double power_floor = 1e-4;

/// [voxel][line]: the transform along y onto the field of view that the lines resolve, tapered against ringing.
Matrix waves_along_y(std::span<const GhostCost::Line> lines) {
  std::vector<double> places(lines.size());
  std::ranges::transform(lines, places.begin(), &GhostCost::Line::ky);
  std::ranges::sort(places);
  double spacing = INFINITY;
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (places[i] - places[i - 1] > 0.4) spacing = std::min(spacing, places[i] - places[i - 1]);
  }
  const double count = std::round((places.back() - places.front()) / spacing) + 1;
  if (!(count >= 2 * block_voxels && count <= 4 * static_cast<double>(lines.size()))) return {};
  Matrix waves(std::llround(count), std::ssize(lines));
  for (Index line = 0; line < waves.cols(); ++line) {
    const double k = (lines[line].ky - places.front()) / spacing;
    const double taper = std::sqrt(std::abs(std::sin(std::numbers::pi * (k + 0.5) / count)));
    for (Index y = 0; y < waves.rows(); ++y)
      waves(y, line) = std::complex<float>(std::polar(taper, two_pi * k * static_cast<double>(y) / count));
  }
  return waves;
}

double series_at(std::span<const std::complex<double>> harmonics, double turns) {
  const std::complex<double> turn = std::polar(1.0, two_pi * turns);
  std::complex<double> sum = 0;
  for (std::size_t n = harmonics.size(); n > 0; --n) sum = (sum + harmonics[n - 1]) * turn;
  return sum.real();
}

}  // namespace

GhostCost::GhostCost(std::span<const Line> lines, Index width)
    : width_(width), channels_(std::ssize(lines.front().profile) / width) {
  const Matrix waves = waves_along_y(lines);
  double energy = 0;
  for (const Line& line : lines) {
    for (const Complex value : line.profile) energy += double{value.re} * value.re + double{value.im} * value.im;
  }
  if (waves.size() == 0 || !std::isnormal(energy)) return;
  std::vector<Line> in_order(lines.begin(), lines.end());
  std::ranges::sort(in_order, {}, &Line::ky);
  const auto run_alike = [](const Line& a, const Line& b) {
    return a.is_backward == b.is_backward && b.ky - a.ky > 0.4;
  };
  // A few lines may be missing from a single shot.
  Index alike = 0;
  for (std::size_t i = 1; i < in_order.size(); ++i) alike += run_alike(in_order[i - 1], in_order[i]) ? 1 : 0;
  alternates_ = 3 * alike < std::ssize(in_order);
  skips_lines_ = in_order.back().ky - in_order.front().ky > 1.4 * static_cast<double>(waves.rows());
  const auto scale = static_cast<float>(std::sqrt(static_cast<double>(width) / energy));

  const Index stride = ceil_div(width, most_columns);
  for (Index x = -(width / 2); x < width - width / 2; x += stride) columns_.push_back({x, {}});
  in_parallel(std::ssize(columns_), [&](Index c) {
    Column& column = columns_[c];
    // The forward lines' image is in the first channels, and the backward lines' in the others.
    Matrix samples = Matrix::Zero(waves.cols(), 2 * channels_);
    for (Index line = 0; line < waves.cols(); ++line) {
      samples.row(line).segment(lines[line].is_backward ? channels_ : 0, channels_) =
          scale * as_matrix(lines[line].profile.data(), width, channels_).row(wrap(column.x, width));
    }
    const Eigen::MatrixXcd images = product(waves, samples).cast<std::complex<double>>();
    for (Index y = 0; y < images.rows(); ++y) {
      column.powers.push_back(images.row(y).squaredNorm());
      column.products.push_back(images.row(y).head(channels_).dot(images.row(y).tail(channels_)));
    }
    std::vector<double> costs(trial_phases);
    for (Index y = 0; y + block_voxels <= images.rows(); y += block_voxels) {
      using Square = Eigen::Matrix<std::complex<double>, block_voxels, block_voxels>;
      const auto both = images.middleRows<block_voxels>(y);
      const Square fixed = both.lazyProduct(both.adjoint()) + power_floor * Square::Identity();
      const Square cross = both.rightCols(channels_).lazyProduct(both.leftCols(channels_).adjoint());
      for (Index p = 0; p < trial_phases; ++p) {
        const Square turned = cross * std::polar(1.0, two_pi * static_cast<double>(p) / trial_phases);
        costs[p] += std::log(std::abs(Square(fixed + turned + turned.adjoint()).determinant().real()) + 1e-300);
      }
    }
    const double weight = 2.0 / static_cast<double>(trial_phases * images.rows() * std::ssize(columns_));
    for (Index n = 1; n < trial_phases / 2; ++n) {
      std::complex<double>& harmonic = column.harmonics.emplace_back();
      for (Index p = 0; p < trial_phases; ++p)
        harmonic += weight * costs[p] * std::polar(1.0, -two_pi * static_cast<double>(n * p) / trial_phases);
    }
  });
}

std::vector<std::complex<double>> GhostCost::harmonics_at(double slope) const {
  std::vector<std::complex<double>> sums(trial_phases / 2 - 1);
  for (const Column& column : columns_) {
    const std::complex<double> turn = std::polar(1.0, two_pi * slope * static_cast<double>(column.x));
    std::complex<double> wave = 1;
    for (std::size_t n = 0; n < sums.size(); ++n) sums[n] += column.harmonics[n] * (wave *= turn);
  }
  return sums;
}

double GhostCost::gain(const LinePhase& ghost) const {
  return series_at(harmonics_at(0), 0) - series_at(harmonics_at(ghost.slope), ghost.offset);
}

bool GhostCost::may_be_displaced(const LinePhase& ghost) const {
  // Scanners leave a few degrees, so the opposite of a small phase is not to be feared. Skipped lines fold any object
  // over the border.
  constexpr double large_turns = 0.1;
  if (!alternates_ || skips_lines_ || std::abs(ghost.offset) < large_turns) return false;
  std::vector<double> rows(columns_.front().powers.size());
  for (const Column& column : columns_) {
    const std::complex<double> turn = std::polar(1.0, two_pi * ghost.at(column.x));
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] += column.powers[y] + 2 * (column.products[y] * turn).real();
  }
  const Index count = std::ssize(rows);
  double middle = INFINITY;
  double border = INFINITY;
  for (Index y = -count / 8; y <= count / 8; ++y) {
    middle = std::min(middle, rows[wrap(y, count)]);
    border = std::min(border, rows[count / 2 + y]);
  }
  return border > 0.25 * std::ranges::max(rows) && middle < 0.1 * border;
}

LinePhase GhostCost::best() const {
  // Clean simulated images gained up to 0.011, and with one channel and no air around the object up to 0.03.
  const double clear_gain = channels_ > 1 ? 0.015 : 0.05;
  LinePhase near = best_within_quarter_of(0);
  if (!(gain(near) > clear_gain)) near = {};
  if (alternates_) return near;
  const LinePhase far = best_within_quarter_of(0.5);
  return gain(far) - gain(near) > 4 * clear_gain ? far : near;
}

LinePhase GhostCost::best_within_quarter_of(double offset) const {
  // The slope is sought up to a shift of 4 cycles between the directions.
  LinePhase found{offset, 0};
  LinePhase stride{1.0 / 64, 0.05 / static_cast<double>(width_)};
  for (const auto& steps : {std::pair(16, 80), {10, 10}}) {
    const LinePhase around = found;
    double least = INFINITY;
    for (int s = -steps.second; s <= steps.second; ++s) {
      const double slope = around.slope + s * stride.slope;
      const std::vector<std::complex<double>> harmonics = harmonics_at(slope);
      for (int o = -steps.first; o <= steps.first; ++o) {
        const double cost = series_at(harmonics, around.offset + o * stride.offset);
        if (cost < least) found = {around.offset + o * stride.offset, slope};
        least = std::min(least, cost);
      }
    }
    stride = {stride.offset / 10, stride.slope / 10};
  }
  return found;
}

}  // namespace mrirecon
