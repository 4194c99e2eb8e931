#include "recon/coil_maps/calibration.hpp"

#include <algorithm>

#include "primitives/cg/cg.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/encoding/fourier.hpp"
#include "recon/scan/lines.hpp"

namespace mrirecon {
namespace {

/// The most cells along an axis. A volume has so many more patches that it needs fewer.
Index largest_side(const Shape& shape) { return std::min({shape.x, shape.y, shape.z}) > 1 ? 20 : 24; }

/// Fewer lines than this cannot tell the coils' variation from the object's.
constexpr Index fewest_lines = 6;

std::vector<float> power_over_channels(const Frame& frame) {
  constexpr Index block = 4096;
  std::vector<float> sums(frame.size());
#pragma omp parallel for
  for (Index first = 0; first < frame.size(); first += block) {
    const Index end = std::min(first + block, frame.size());
    for (Index channel = 0; channel < frame.channels; ++channel) {
      const Complex* samples = frame.samples.data() + channel * frame.size();
      for (Index i = first; i < end; ++i) sums[i] += power(samples[i]);
    }
  }
  return sums;
}

/// The box of acquired samples around the echo, or around the nominal centre if that is larger.
Box acquired_box(const Sampling& sampling, const Shape& echo) {
  const Shape& shape = sampling.shape;
  const CartesianSampling& pattern = *sampling.cartesian();
  const Index most = largest_side(shape);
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
  Box best = box_at(echo, most);
  for (Index width = most; width >= fewest_lines; width -= 2) {
    for (const Shape& centre : {echo, Shape{echo.x, 0, 0}}) {
      const Box box = box_at(centre, width);
      if (voxels(box.size) > voxels(best.size)) best = box;
    }
  }
  return best;
}

Volumes cut_from_lines(const Frame& frame, const Shape& echo) {
  const Shape& shape = frame.sampling->shape;
  const std::vector<std::int32_t>& lines = frame.sampling->cartesian()->lines;
  const Box box = acquired_box(*frame.sampling, echo);
  for (int axis = 0; axis < 3; ++axis) {
    if (box.size[axis] < std::min(fewest_lines, shape[axis] - shape[axis] / 2)) {
      throw Error(
          "the scan has no fully sampled centre to estimate coil maps from ({} x {} lines); give --coil-maps, "
          "or use --pipeline direct",
          box.size.y, box.size.z);
    }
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

/// The samples within `small` cells around the echo, as a scan of that matrix.
Frame low_resolution(Device& host, const Frame& frame, const Shape& echo, const Shape& small) {
  Trajectory points;
  std::vector<Index> kept;
  for (Index i = 0; i < frame.size(); ++i) {
    const Triple<double> k = frame.sampling->cycles(i);
    KPoint point{};
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] = static_cast<float>((k[axis] - static_cast<double>(echo[axis])) / static_cast<double>(small[axis]));
    }
    if (std::max({std::abs(point.x), std::abs(point.y), std::abs(point.z)}) > 0.5001F) continue;
    points.push_back(point);
    kept.push_back(i);
  }
  Buffer<Complex> samples(host, frame.channels * std::ssize(kept));
  for (Index channel = 0; channel < frame.channels; ++channel) {
    const Complex* from = frame.samples.data() + channel * frame.size();
    std::ranges::transform(kept, samples.data() + channel * std::ssize(kept), [from](Index i) { return from[i]; });
  }
  return {std::make_shared<Sampling>(Sampling{small, std::move(points)}), frame.channels, std::move(samples)};
}

/// The fraction of a central box that the samples cover.
double coverage(const Fourier& fourier, const Shape& box) {
  const Sampling& sampling = fourier.sampling();
  double area = 0;
  for (Index i = 0; i < sampling.size(); ++i) {
    const Triple<double> k = sampling.cycles(i);
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) {
      const double cell = std::floor(k[axis] + 0.5 + std::floor(static_cast<double>(box[axis]) / 2));
      inside = inside && (box[axis] == sampling.shape[axis] || (cell >= 0 && cell < static_cast<double>(box[axis])));
    }
    if (inside) area += fourier.weights()[i];
  }
  return area * static_cast<double>(voxels(sampling.shape)) / static_cast<double>(voxels(box));
}

/// Each channel's least-squares image.
Buffer<Complex> solve_channels(Device& device, Fourier& fourier, const Frame& frame) {
  const Shape& shape = frame.sampling->shape;
  Buffer<Complex> samples(device, std::span(frame.samples.data(), frame.channels * frame.size()));
  Buffer<Complex> adjoint(device, frame.channels * voxels(shape));
  for_each(device, frame.size(), frame.channels, vector::Weigh{samples.data(), fourier.device_weights()});
  fourier.adjoint(samples.data(), adjoint.data(), frame.channels);
  const auto toeplitz = plan_toeplitz(device, {shape, fourier.coupling(), 1, 1, frame.channels});
  toeplitz->set_kernel(0, fourier.kernel(toeplitz->grid()).data());
  Buffer<Complex> images(device, adjoint.size());
  ConjugateGradient(device, voxels(shape), frame.channels, {12, 0})
      .solve([&](const Complex* x, Complex* y) { toeplitz->apply({}, x, y); },
             std::vector<float>(frame.channels, 1e-3F), adjoint.data(), images.data());
  return images;
}

/// The samples of the central box of each image's k-space.
Volumes central_kspace(Device& device, const Buffer<Complex>& images, const Shape& shape, const Shape& box) {
  const Index channels = images.size() / voxels(shape);
  Trajectory cells;
  for (Index z = -(box.z / 2); z < box.z - box.z / 2; ++z) {
    for (Index y = -(box.y / 2); y < box.y - box.y / 2; ++y) {
      for (Index x = -(box.x / 2); x < box.x - box.x / 2; ++x) {
        const auto cycles = [](Index k, Index extent) { return static_cast<float>(k) / static_cast<float>(extent); };
        cells.push_back({cycles(x, shape.x), cycles(y, shape.y), cycles(z, shape.z)});
      }
    }
  }
  Buffer<Complex> samples(device, channels * voxels(box));
  Nufft(device, shape, cells, 1e-4, channels).forward(images.data(), samples.data(), channels);
  return {box, channels, samples.to_host()};
}

Volumes regrid_centre(Device& device, const Frame& frame, const Shape& echo, Journal& journal) {
  const Shape& shape = frame.sampling->shape;
  const auto cube = [&](Index side) {
    return Shape{std::min(side, shape.x), std::min(side, shape.y), std::min(side, shape.z)};
  };
  // The margin keeps the edge of the small problem, where it is periodic and the data are not, out of the block.
  const Shape small = cube(largest_side(shape) + 8);
  const auto host = open_cpu();
  const Frame centre = low_resolution(*host, frame, echo, small);
  const auto fourier = plan_nonuniform_fourier(device, centre.sampling, frame.channels, 1e-4);

  constexpr Index smallest_side = 12;
  Index side = largest_side(shape);
  while (side > smallest_side && coverage(*fourier, cube(side)) < 0.9) side -= 2;
  const double covered = coverage(*fourier, cube(side));

  if (covered < 0.75) {
    journal.warn("calibration", fmt::format("the trajectory covers only {:.0f}% of the centre of k-space, so the coil "
                                            "maps may be wrong; give --coil-maps",
                                            100 * covered));
  }
  return central_kspace(device, solve_channels(device, *fourier, centre), small, cube(side));
}

}  // namespace

Shape find_echo(const Frame& frame) {
  // The centroid of the strongest samples near the peak, which a null at the very centre does not upset.
  const std::vector<float> powers = power_over_channels(frame);
  const auto peak = std::ranges::max_element(powers);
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

Volumes calibration_block(Device& device, const Frame& frame, Journal& journal) {
  Shape echo = find_echo(frame);
  journal.note("echo_offset_cycles", echo);
  const Index offset = std::max({std::abs(echo.x), std::abs(echo.y), std::abs(echo.z)});
  const bool cartesian = frame.sampling->cartesian() != nullptr;
  if (!cartesian && offset > 4) {
    journal.warn("echo", fmt::format("the echo lies at ({}, {}, {}) cycles from the centre of k-space; coil maps are "
                                     "taken from there, but the trajectory or the shim may be off",
                                     echo.x, echo.y, echo.z));
  }
  // A trajectory is densest at its own centre, which is worth more than a cell or two of centring.
  if (!cartesian && offset <= 2) echo = {};
  Volumes block = cartesian ? cut_from_lines(frame, echo) : regrid_centre(device, frame, echo, journal);
  journal.note("calibration_block", block.shape);
  return block;
}

}  // namespace mrirecon
