#include "io/pulseq/paths.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"

namespace mrirecon::pulseq {
namespace {

double squared_distance(const Vector& a, const Vector& b) { return dot(step(a, -1, b), step(a, -1, b)); }

Stretch stretch_of(std::span<const Vector> all, std::int32_t window, Index first, Index end) {
  const std::span<const Vector> k = all.subspan(first, end - first);
  const Index count = std::ssize(k);
  Stretch made{window, first, count, k.front(), k[count / 2], k.back(), 0, 0, true, count > 1};
  const Vector span = step(made.to, -1, made.from);
  const double inverse_length = 1 / std::max(dot(span, span), 1e-30);
  const double inverse_steps = 1 / static_cast<double>(std::max<Index>(count - 1, 1));
  double least = INFINITY;
  double sideways = 0;
  double uneven = 0;
  for (Index i = 0; i < count; ++i) {
    const Vector along = step(k[i], -1, made.from);
    least = std::min(least, dot(k[i], k[i]));
    sideways = std::max(sideways, dot(along, along) - dot(along, span) * dot(along, span) * inverse_length);
    uneven = std::max(uneven, squared_distance(along, step({}, static_cast<double>(i) * inverse_steps, span)));
  }
  made.is_straight = sideways < same_place * same_place;
  made.is_evenly_spaced = made.is_evenly_spaced && uneven < same_place * same_place / 4;

  // Of two passages the first counts, since the other is a rewinder's.
  const double near = std::pow(std::sqrt(least) + 0.3, 2);
  Index i = std::ranges::find_if(k, [&](const Vector& each) { return dot(each, each) <= near; }) - k.begin();
  while (i + 1 < count && dot(k[i + 1], k[i + 1]) < dot(k[i], k[i])) ++i;
  const Index before = std::max<Index>(i - 1, 0);
  const Index after = std::min(i + 1, count - 1);
  const Vector stride =
      step({}, 1 / static_cast<double>(std::max<Index>(after - before, 1)), step(k[after], -1, k[before]));
  const double past = std::clamp(-dot(k[i], stride) / std::max(dot(stride, stride), 1e-30), -0.5, 0.5);
  made.nearest = static_cast<double>(i) + past;
  made.distance = distance(step(k[i], past, stride), {});
  return made;
}

/// Cuts a path where it turns back along the axis, and keeps of each part the samples that lie on one line.
std::vector<Stretch> cut_into_lines(std::span<const Vector> k, const Path& path) {
  const int axis = path.axis;
  const Index count = std::ssize(k);
  const double reach = path.highest[axis] - path.lowest[axis];
  const auto move_to = [&](Index i) { return k[i][axis] - k[i - 1][axis]; };
  std::vector<Stretch> lines;
  Index kept = 0;
  for (Index first = 0, end = 1; first < count; first = end++) {
    for (double direction = 0; end < count && move_to(end) * direction >= 0; ++end)
      direction = direction == 0 ? move_to(end) : direction;
    const double halfway = (k[first][axis] + k[end - 1][axis]) / 2;
    Index middle = first;
    while (middle + 1 < end && (k[middle][axis] - halfway) * (k[first][axis] - halfway) > 0) ++middle;
    const auto is_on_line = [&](Index i) {
      Vector aside = step(k[i], -1, k[middle]);
      aside[axis] = 0;
      return dot(aside, aside) < same_place * same_place;
    };
    Index from = middle;
    Index until = middle + 1;
    while (from > first && is_on_line(from - 1)) --from;
    while (until < end && is_on_line(until)) ++until;
    const double covered = std::abs(k[until - 1][axis] - k[from][axis]);
    // What is much shorter is a prephaser or a rewinder.
    if (covered < 0.6 * reach || until - from < 2) continue;
    if (covered < 0.9 * std::abs(k[end - 1][axis] - k[first][axis]) || until - from > UINT16_MAX) return {};
    lines.push_back(until - from == count ? path.whole : stretch_of(k, path.whole.window, from, until));
    kept += until - from;
  }
  return 5 * kept >= 3 * count && reach > 1 ? lines : std::vector<Stretch>();
}

}  // namespace

std::vector<Path> trace_paths(const Playback& playback, const Vector& scale) {
  std::vector<Path> paths(playback.windows.size());
  in_parallel<std::vector<Vector>>(std::ssize(paths), [&](std::vector<Vector>& k, Index w) {
    k.resize(playback.adc_of(playback.windows[w]).samples);
    playback.trace(playback.windows[w], 0, k);
    Path& path = paths[w];
    Vector lowest{INFINITY, INFINITY, INFINITY};
    Vector highest{-INFINITY, -INFINITY, -INFINITY};
    for (Vector& each : k) {
      each = {each.x * scale.x, each.y * scale.y, each.z * scale.z};
      lowest = {std::min(lowest.x, each.x), std::min(lowest.y, each.y), std::min(lowest.z, each.z)};
      highest = {std::max(highest.x, each.x), std::max(highest.y, each.y), std::max(highest.z, each.z)};
    }
    // Without an excitation there is no signal, wherever the gradients have led.
    if (playback.windows[w].excitation == no_event) std::ranges::fill(k, lowest = highest = {});
    if (!(distance(lowest, {}) + distance(highest, {}) < 1e7))
      throw Error("the sequence's gradients lead far outside any matrix; check its FOV and the uses of its pulses");
    path = {stretch_of(k, static_cast<std::int32_t>(w), 0, std::ssize(k)), lowest, highest};
    const Vector span = step(highest, -1, lowest);
    path.axis = span.x >= std::max(span.y, span.z) ? 0 : span.y >= span.z ? 1 : 2;
    path.lines = cut_into_lines(k, path);
    for (std::size_t i = 0; i < k.size(); i += 1 + k.size() / 37) {
      for (int axis = 0; axis < 3; ++axis) path.moments[axis] = step(path.moments[axis], k[i][axis], k[i]);
    }
  });
  return paths;
}

}  // namespace mrirecon::pulseq
