#include "io/pulseq/sampling.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::pulseq {
namespace {

using PathList = std::vector<const Path*>;

/// The lattice with this step on which the places lie, if they do.
std::optional<Lattice> lattice_with(double step, std::span<const double> places) {
  std::complex<double> sum = 0;
  for (const double place : places) sum += std::polar(1.0, two_pi * place / step);
  Lattice lattice{step, std::arg(sum) / two_pi};
  if (std::abs(lattice.offset) < 0.02) lattice.offset = 0;
  const auto is_on = [&](double place) {
    return std::abs(std::remainder(place / step - lattice.offset, 1.0)) < same_place;
  };
  return std::ranges::all_of(places, is_on) ? std::optional(lattice) : std::nullopt;
}

/// The step is that of the field of view where that fits. A finer one is oversampling, and a far wider one skips lines.
std::optional<Lattice> lattice_among(std::vector<double> places) {
  if (const auto whole = lattice_with(1, places)) return whole;
  std::ranges::sort(places);
  double gap = INFINITY;
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (places[i] - places[i - 1] > 2 * same_place) gap = std::min(gap, places[i] - places[i - 1]);
  }
  if (!(gap > 0.2 && std::isfinite(gap))) return std::nullopt;
  const double span = places.back() - places.front();
  const double step = span / std::round(span / gap);
  return lattice_with(step < 1.5 ? step : step / std::ceil(step), places);
}

std::optional<Lattice> lattice_along_read(const PathList& paths, int axis) {
  const auto step_of = [&](const Stretch& line) {
    return std::abs(line.to[axis] - line.from[axis]) / static_cast<double>(line.count - 1);
  };
  const double step = step_of(paths.front()->lines.front());
  std::vector<double> ends;
  for (const Path* path : paths) {
    for (const Stretch& line : path->lines) {
      // The echo must lie inside the readout, since a centre at sample 0 means the middle in MRD.
      const bool has_echo = line.nearest > 2 && line.nearest < static_cast<double>(line.count) - 4;
      if (!line.is_evenly_spaced || !has_echo || std::abs(step_of(line) / step - 1) > 1e-3) return std::nullopt;
      ends.insert(ends.end(), {line.from[axis], line.to[axis]});
    }
  }
  return step > 0.1 ? lattice_with(step, ends) : std::nullopt;
}

/// Throws unless the samples fill at least a plane through the centre. Returns which axes they spread along.
Triple<bool> find_encoded_axes(const PathList& paths, const Vector& lowest, const Vector& highest) {
  const Vector span = step(highest, -1, lowest);
  const Triple<bool> encoded{span.x > 0.5, span.y > 0.5, span.z > 0.5};
  const auto moves = [](const Path* path) { return distance(path->lowest, path->highest) > 0.5; };
  if (std::ranges::none_of(paths, moves))
    throw Error("the sequence has no readout gradient, as in spectroscopy or an FID; only images are reconstructed");
  Triple<Vector> moments{};
  double nearest = INFINITY;
  for (const Path* path : paths) {
    for (int axis = 0; axis < 3; ++axis) moments[axis] = step(moments[axis], 1, path->moments[axis]);
    nearest = std::min(nearest, path->whole.distance);
  }
  int count = 0;
  for (int axis = 0; axis < 3; ++axis) {
    count += encoded[axis] ? 1 : 0;
    for (int other = 0; other < 3 && !encoded[axis]; ++other)
      moments[axis][other] = moments[other][axis] = axis == other ? 1 : 0;
  }
  const bool is_flat = dot(cross(moments.x, moments.y), moments.z) < 1e-5 * moments.x.x * moments.y.y * moments.z.z;
  if (count < 2 || (count == 2 && is_flat))
    throw Error("the sequence encodes only one direction, so it gives projections and no image");
  if (is_flat)
    throw Error(
        "the sequence samples a plane that is oblique to its own axes, which is not supported; tilt the slice on the "
        "scanner");
  if (nearest > 3 + 0.05 * distance(span, {})) {
    throw Error(
        "the sequence never passes the centre of k-space, as traced from its pulses; stimulated echoes are not "
        "supported, and "
        "refocusing pulses of 90 degrees or less need Pulseq 1.5, which states their use");
  }
  return encoded;
}

/// The axis that lines run along comes first, and one that is not encoded last.
Triple<int> order_axes(const Triple<bool>& encoded, std::optional<int> read) {
  std::array axes{0, 1, 2};
  std::ranges::stable_sort(axes, {}, [&](int axis) { return axis == read ? 0 : encoded[axis] ? 1 : 2; });
  return {axes[0], axes[1], axes[2]};
}

/// Gives a lattice its matrix, and moves it by a step where that brings all its places inside.
void fit_to_matrix(Lattice& lattice, Index image, double lowest, double highest) {
  lattice.size = std::max<Index>(std::llround(static_cast<double>(image) / lattice.step), 2);
  const Index below = -(lattice.size / 2) - lattice.number_of(lowest);
  const Index above = lattice.number_of(highest) - (lattice.size - 1) / 2;
  if (above > 0 && below < 0) lattice.offset += 1;
  if (below > 0 && above < 0) lattice.offset -= 1;
}

void find_lattices(const PathList& paths, const Triple<bool>& encoded, Sampling& sampling) {
  const Triple<int>& axes = sampling.axes;
  for (const int axis : {1, 2}) {
    std::vector<double> places;
    bool is_constant = true;
    for (const Path* path : paths) {
      is_constant = is_constant && path->highest[axes[axis]] - path->lowest[axes[axis]] < same_place;
      if (!sampling.is_cartesian) places.push_back(path->whole.middle[axes[axis]]);
      for (std::size_t i = 0; sampling.is_cartesian && i < path->lines.size(); ++i)
        places.push_back(path->lines[i].middle[axes[axis]]);
    }
    if (!encoded[axes[axis]] || !(sampling.is_cartesian || (axis == 2 && is_constant))) continue;
    sampling.lattices[axis] = lattice_among(std::move(places));
    if (!sampling.lattices[axis] && sampling.is_cartesian) {
      sampling.is_cartesian = false;
      sampling.lattices = {};
      return find_lattices(paths, encoded, sampling);
    }
  }
  if (sampling.is_cartesian) sampling.lattices.x = lattice_along_read(paths, axes.x);
}

}  // namespace

bool holds_image(const Window& window) {
  return window.excitation != no_event && window.labels[Label::noise] == 0 && window.labels[Label::navigator] == 0;
}

Sampling find_sampling(const Playback& playback, std::span<const Path> all, const Vector& fov_m, Warnings& warnings) {
  PathList paths;
  for (const Path& path : all) {
    if (holds_image(playback.windows[path.whole.window])) paths.push_back(&path);
  }
  if (paths.empty()) throw Error("the sequence has no ADC event after an excitation, and so no image");
  const int read = paths.front()->axis;
  const bool has_lines =
      std::ranges::all_of(paths, [&](const Path* path) { return !path->lines.empty() && path->axis == read; });
  Vector lowest{INFINITY, INFINITY, INFINITY};
  Vector highest{-INFINITY, -INFINITY, -INFINITY};
  const auto reach = [&](const Vector& a, const Vector& b) {
    for (int axis = 0; axis < 3; ++axis) {
      lowest[axis] = std::min({lowest[axis], a[axis], b[axis]});
      highest[axis] = std::max({highest[axis], a[axis], b[axis]});
    }
  };
  for (const Path* path : paths) {
    if (!has_lines) reach(path->lowest, path->highest);
    for (std::size_t i = 0; has_lines && i < path->lines.size(); ++i) reach(path->lines[i].from, path->lines[i].to);
  }
  const Triple<bool> encoded = find_encoded_axes(paths, lowest, highest);
  Sampling sampling{order_axes(encoded, has_lines ? std::optional(read) : std::nullopt), {}, {1, 1, 1}, has_lines};
  sampling.fov_m = sampling.in_order(fov_m);
  lowest = sampling.in_order(lowest);
  highest = sampling.in_order(highest);
  find_lattices(paths, encoded, sampling);

  for (int axis = 0; axis < 3 && encoded[sampling.axes[axis]]; ++axis) {
    const double size = 2 * std::max(std::ceil(std::max(-lowest[axis], highest[axis]) - same_place), 1.0);
    if (size > limits::matrix_axis)
      throw Error("the sequence asks for a matrix of {:.0f} along an axis, and the limit is {}", size,
                  limits::matrix_axis);
    sampling.matrix[axis] = std::llround(size);
  }
  // Ramps overshoot the matrix a little, which should not make the voxels oblong.
  const double square = static_cast<double>(sampling.matrix.y) * sampling.fov_m.x / sampling.fov_m.y;
  const double overshoot = static_cast<double>(sampling.matrix.x) / square;
  if (!sampling.lattices.x && overshoot > 1 && overshoot < 1.03) sampling.matrix.x = std::llround(square);

  for (int axis = 0; axis < 3; ++axis) {
    std::optional<Lattice>& lattice = sampling.lattices[axis];
    if (!lattice) continue;
    fit_to_matrix(*lattice, sampling.matrix[axis], lowest[axis], highest[axis]);
    if (lattice->size < sampling.matrix[axis])
      warnings["fov"] = "the sequence's samples lie too far apart for the FOV that it defines, so the image is smaller";
  }
  return sampling;
}

}  // namespace mrirecon::pulseq
