#include "recon/calibration/acs.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "primitives/core/error.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/base/matrix.hpp"
#include "recon/calibration/regrid.hpp"
#include "recon/calibration/sparse_centre.hpp"
#include "recon/scan/lines.hpp"

namespace mrirecon {
namespace {

/// The most cells along an axis. A volume has so many more patches that it needs fewer.
Index largest_side(const Shape& shape) { return std::min({shape.x, shape.y, shape.z}) > 1 ? 20 : 24; }

/// Fewer lines than this cannot tell the coils' variation from the object's.
constexpr Index fewest_lines = 6;

/// The box of acquired samples around the echo, or around the nominal centre if that is larger.
Box acquired_box(const Sampling& sampling, const Shape& echo, Index most_samples, Index most) {
  const Shape& shape = sampling.shape;
  const CartesianSampling& pattern = *sampling.cartesian();
  const auto box_at = [&](const Shape& centre, Index width) {
    width = std::min(width, shape.x);
    const Index first_x = std::clamp(centre.x - width / 2, -(shape.x / 2), shape.x - shape.x / 2 - width);
    LineSet lines(shape);
    for (Index line = 0; line < std::ssize(pattern.lines); ++line) {
      Index x = first_x;
      while (x < first_x + width && pattern.acquired[line * shape.x + wrap(x, shape.x)] != 0) ++x;
      if (x < first_x + width) continue;
      lines.add(signed_frequency(pattern.lines[line] % shape.y, shape.y),
                signed_frequency(pattern.lines[line] / shape.y, shape.z));
    }
    Box box = lines.full_box(centre.y, centre.z, most);
    box.first.x = first_x;
    box.size.x = width;
    return box;
  };
  Box best = box_at(echo, most_samples);
  for (Index width = std::min(most_samples, shape.x); width >= fewest_lines; width -= 2 + width / 32 * 6) {
    for (const Shape& centre : {echo, Shape{echo.x, 0, 0}}) {
      const Box box = box_at(centre, width);
      if (voxels(box.size) > voxels(best.size)) best = box;
    }
  }
  return best;
}

/// Nothing if the acquired box is too small.
std::optional<Volumes> cut_from_lines(const Frame& frame, const Shape& echo, Index most_samples, Index most_lines) {
  const Shape& shape = frame.sampling->shape;
  const std::vector<std::int32_t>& lines = frame.sampling->cartesian()->lines;
  const Box box = acquired_box(*frame.sampling, echo, most_samples, most_lines);
  for (int axis = 0; axis < 3; ++axis) {
    if (box.size[axis] < std::min(fewest_lines, shape[axis] - shape[axis] / 2)) return std::nullopt;
  }
  Volumes block{box.size, frame.channels, {}};
  for (Index channel = 0; channel < frame.channels; ++channel) {
    for (Index kz = box.first.z; kz < box.first.z + box.size.z; ++kz) {
      for (Index ky = box.first.y; ky < box.first.y + box.size.y; ++ky) {
        const Index line =
            std::ranges::lower_bound(lines, wrap(ky, shape.y) + shape.y * wrap(kz, shape.z)) - lines.begin();
        const Complex* row = frame.samples.data() + channel * frame.size() + line * shape.x;
        for (Index kx = box.first.x; kx < box.first.x + box.size.x; ++kx)
          block.values.push_back(row[wrap(kx, shape.x)]);
      }
    }
  }
  return block;
}

/// Where the signal really peaks, in whole cycles per field of view. Gradient errors and a sloping field move it.
Shape find_echo(const Frame& frame) {
  // The centroid of the strongest samples near the peak, which a null at the very centre does not upset.
  const std::vector<float> powers = power_over_channels(frame);
  const auto peak = std::ranges::max_element(powers);
  // A slice of nothing but noise has no echo.
  if (*peak < 20 * std::accumulate(powers.begin(), powers.end(), 0.0) / static_cast<double>(powers.size())) return {};
  const Triple<double> at_peak = frame.sampling->cycles(peak - powers.begin());
  Triple<double> moment{};
  double total = 0;
  for (Index i = 0; i < frame.size(); ++i) {
    if (powers[i] <= 0.25F * *peak) continue;
    const Triple<double> k = frame.sampling->cycles(i);
    if (std::hypot(k.x - at_peak.x, k.y - at_peak.y, k.z - at_peak.z) > 12) continue;
    for (int axis = 0; axis < 3; ++axis) moment[axis] += powers[i] * k[axis];
    total += powers[i];
  }
  if (total == 0) return {};
  return {std::llround(moment.x / total), std::llround(moment.y / total), std::llround(moment.z / total)};
}

Volumes block_of_lines(const Frame& frame, const Shape& echo, Index side, Journal& journal) {
  const Shape& shape = frame.sampling->shape;
  std::optional<Volumes> block = cut_from_lines(frame, echo, side, side);
  // In a plane, maps from fewer lines than this gave a larger error than those from a completed centre. The block of a
  // volume has patches enough as soon as there is one.
  constexpr Index enough = 8;
  const auto is_thin = [&](int axis) { return shape[axis] >= 48 && block->shape[axis] < enough; };
  if (block && (std::min({shape.x, shape.y, shape.z}) > 1 || !(is_thin(1) || is_thin(2)))) return std::move(*block);
  std::variant<Volumes, SparseCentreFault> completed = complete_centre(frame, echo, side);
  if (const auto* fault = std::get_if<SparseCentreFault>(&completed)) {
    if (block) return std::move(*block);
    throw Error(
        "the scan has no fully sampled centre to estimate coil maps from, and {}; give --coil-maps, or use --pipeline "
        "direct",
        *fault == SparseCentreFault::may_fold_over
            ? "its object reaches the border of the field of view, where it may fold over"
            : "too few neighbouring lines there to tell them from the image");
  }
  journal.note("calibration_completed_by", "nlinv");
  if (!block) {
    journal.warn("calibration",
                 "the centre of k-space has under six lines, so the coil maps were fitted together with the image, and "
                 "may leave faint folds in it");
  }
  return std::get<Volumes>(std::move(completed));
}

Volumes block_of(const Frame& frame, const Context& context, Journal& journal) {
  Shape echo = find_echo(frame);
  journal.note("echo_offset_cycles", echo);
  const Index offset = std::max({std::abs(echo.x), std::abs(echo.y), std::abs(echo.z)});
  if (offset > 4) {
    journal.warn(
        "echo",
        fmt::format(
            "the calibration's echo lies at ({}, {}, {}) cycles from the centre of k-space; coil maps are taken from "
            "there, but the header's centre, the trajectory or the shim may be off, and the phase then has a ramp",
            echo.x, echo.y, echo.z));
  }
  const Index side = largest_side(frame.sampling->shape);
  if (frame.sampling->cartesian() != nullptr) return block_of_lines(frame, echo, side, journal);
  // A trajectory is densest at its own centre, which is worth more than a cell or two of centring.
  RegriddedCentre centre = regrid_centre(context.device, frame, offset <= 2 ? Shape{} : echo, side,
                                         context.planner.settings().channels_at_once);
  if (centre.coverage < 0.75) {
    journal.warn("calibration", fmt::format("the trajectory covers only {:.0f}% of the centre of k-space, so the coil "
                                            "maps may be wrong; give --coil-maps",
                                            100 * centre.coverage));
  }
  return std::move(centre.block);
}

}  // namespace

std::optional<Volumes> central_block(const Frame& frame, Index most_samples, Index most_lines) {
  return cut_from_lines(frame, find_echo(frame), most_samples, most_lines);
}

Volumes acs_block(const Frame& acs, Context& context) {
  Volumes block = block_of(acs, context, context.journal);
  context.journal.note("calibration_block", block.shape);
  return block;
}

std::optional<Volumes> companion_block(const Frame& frame, const Shape& shape, Context& context) {
  Journal unheard;
  const Index side = largest_side(frame.sampling->shape);
  std::optional<Volumes> block = frame.sampling->cartesian() != nullptr
                                     ? cut_from_lines(frame, find_echo(frame), side, side)
                                     : block_of(frame, context, unheard);
  return block && block->shape == shape && !unheard.warnings.contains("calibration") ? std::move(block) : std::nullopt;
}

Footprint block_footprint(const Sampling& outline, Index samples, Index channels, Context& context) {
  if (outline.is_cartesian()) return on_host<float>(samples);
  return regridding_footprint(context.device, outline.shape, samples, channels, largest_side(outline.shape),
                              context.planner.settings().channels_at_once);
}

std::vector<Volumes> with_differences(const Volumes& reference, std::span<const Volumes> others) {
  std::vector<Volumes> blocks{reference};
  if (others.empty()) return blocks;
  constexpr Index most = 3;
  constexpr double noticeable = 0.02;
  const Index size = std::ssize(blocks.front().values);
  const Eigen::VectorXcf first = as_matrix(blocks.front().values.data(), size, 1);
  Matrix rest(size, std::ssize(others));
  for (Index i = 0; i < rest.cols(); ++i) rest.col(i) = as_matrix(others[i].values.data(), size, 1).normalized();
  rest -= first.normalized() * (first.normalized().adjoint() * rest);
  const Spectrum spectrum(Matrix(rest.adjoint() * rest).cast<std::complex<double>>());
  for (Index i = 0; i < std::min(most, rest.cols()) && spectrum.values[i] > noticeable * noticeable; ++i) {
    Volumes& block = blocks.emplace_back(Volumes(blocks.front()));
    as_matrix(block.values.data(), size, 1) = rest * spectrum.vectors.col(i) * first.norm();
  }
  return blocks;
}

std::vector<float> tissue_in(std::span<const Volumes> blocks) {
  const Shape& shape = blocks.front().shape;
  const Index size = voxels(shape);
  std::vector<float> taper(size, 1);
  for (Index cell = 0; cell < size; ++cell) {
    for (int axis = 0; axis < 3; ++axis) {
      const double along =
          (static_cast<double>(position_in(shape, cell)[axis]) + 0.5) / static_cast<double>(shape[axis]);
      taper[cell] *= static_cast<float>(std::sin(std::numbers::pi * along));
    }
  }

  const auto host = open_cpu();
  const auto fft = plan_fft(*host, volume_transform(shape, blocks.front().count));
  std::vector<float> tissue(size);
  for (const Volumes& block : blocks) {
    HostArray<Complex> images = block.values;
    for (Index i = 0; i < std::ssize(images); ++i) images[i] = images[i] * taper[i % size];
    fft->execute(images.data(), Direction::inverse);
    std::vector<float> powers(size);
    for (Index i = 0; i < std::ssize(images); ++i) powers[i % size] += power(images[i]);
    const float brightest = std::ranges::max(powers);
    for (Index i = 0; brightest > 0 && i < size; ++i) tissue[i] = std::max(tissue[i], std::sqrt(powers[i] / brightest));
  }
  return tissue;
}

bool shows_new_tissue(std::span<const float> tissue, std::span<const float> calibrated) {
  // ESPIRiT keeps what is above a few percent of the brightest tissue. A rise by a smaller factor is within the noise
  // and the ringing of a block.
  constexpr float faint = 0.08F;
  constexpr float rise = 3;
  for (std::size_t i = 0; i < tissue.size(); ++i) {
    if (calibrated[i] < faint && tissue[i] > faint && tissue[i] > rise * calibrated[i]) return true;
  }
  return false;
}

}  // namespace mrirecon
