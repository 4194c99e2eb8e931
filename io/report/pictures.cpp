#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "io/images/montage.hpp"
#include "io/report/figures.hpp"

namespace mrirecon::html {
namespace {

/// The longer side of a plane on the screen, and the most pixels that it is stored with.
constexpr Index shown_side = 300;
constexpr Index stored_side = 600;

/// The width that gives a picture's longer side this length.
Index width_within(const Picture& picture, Index side) {
  return std::max<Index>(picture.width * side / std::max(picture.width, picture.height), 1);
}

void add_figure(const Element& row, const Picture& picture, const std::string& caption, Index side,
                std::string_view sides = {}) {
  const Element figure = row.add("figure");
  const Element frame = figure.add("div", "", {{"class", "frame"}});
  frame.add_picture(picture, caption, width_within(picture, side));
  const char* places[] = {"left", "right", "top", "bottom"};
  for (std::size_t i = 0; i < sides.size(); ++i) frame.add("b", {sides[i]}, {{"class", places[i]}});
  figure.add("figcaption", caption);
}

/// The first frame of the stack with the most slices.
PlacedVolume first_volume(const ImageSeries& series) {
  const Stack stack =
      std::ranges::max(series.layout().stacks(), {}, [](const Stack& each) { return each.slices.size(); });
  PlacedVolume volume{stack.geometry, {}};
  for (const Index slice : stack.slices) {
    const HostArray<float> stored = series.image(slice, 0);
    for (Index i = 0; i < voxels(series.layout().grid.image); ++i) volume.values.push_back(series.shown(stored, i));
  }
  return volume;
}

/// Brightness stands for the magnitude, up to `white`, and hue for the phase.
Picture in_colour(const Plane& real, const Plane& imaginary, float white) {
  Picture picture{real.width, real.height, {}, 3};
  for (std::size_t i = 0; i < real.values.size(); ++i) {
    const double size = std::min(std::hypot(real.values[i], imaginary.values[i]) / white, 1.0F);
    const double phase = std::atan2(imaginary.values[i], real.values[i]);
    for (int colour = 0; colour < 3; ++colour)
      picture.pixels.push_back(
          std::lround(255 * size * (0.6 + 0.4 * std::cos(phase - colour * 2 * std::numbers::pi / 3))));
  }
  return picture;
}

}  // namespace

void add_images(const Element& section, const ImageSeries& series) {
  // The directions of a scan without a header are made up.
  const bool is_oriented = series.layout().is_oriented && !series.header().xml.empty();
  const Series& info = series.info();
  const PlacedVolume volume = first_volume(series);
  const std::vector<View> views = views_of(volume.geometry);
  const GreyScale scale = GreyScale::of(volume.values, info.is_time());
  const Index stacks = std::ssize(series.layout().stacks());
  section.add("h3", info.description);
  section.add("p", fmt::format("These are the middle planes{}{}, from black at {:.3g} to white at {:.3g}.",
                               series.frames() > 1 ? fmt::format(" of the first of {} frames", series.frames()) : "",
                               stacks > 1 ? fmt::format(" in the largest of {} stacks", stacks) : "", scale.black,
                               scale.white));
  const Element row = section.add("div", "", {{"class", "row"}});
  const auto add_view = [&](const View& view, const GreyScale& greys, const std::string& caption) {
    add_figure(row, greys.paint(view.draw_middle(volume.values, stored_side)), caption, shown_side,
               is_oriented ? view.sides() : "");
  };
  for (const View& view : views) add_view(view, scale, is_oriented ? view.name() : "orientation unknown");
  if (!info.name.empty()) return;
  if (!info.is_quantitative())
    add_view(views.front(), {scale.black / 10, scale.white / 10}, "ten times as bright, to show ghosts and noise");
  if (series.slices() * series.frames() == 1 && views.size() == 1) return;
  const Element more = section.add("details");
  more.add("summary", "Planes from all through the scan");
  add_figure(more, make_montage(series, 200), "Up to 36 planes, evenly spread", 900);
}

void add_sampling(const Element& section, const Exhibits& exhibits) {
  const char* axes[] = {"read", "phase", "slice"};
  const Element row = section.add("div", "", {{"class", "row"}});
  for (const Exhibits::Pattern& pattern : exhibits.sampling) {
    Plane plane{pattern.width, pattern.height, pattern.counts};
    // A single sample must stand out beside the thousands at the centre of a radial scan.
    for (float& count : plane.values) count = count > 0 ? 12 + std::log(count) : 0;
    const Picture picture = GreyScale{0, std::ranges::max(plane.values)}.paint(plane);
    // Lines would beat against the screen's pixels at any but a whole scale.
    const Index longer = std::max(plane.width, plane.height);
    add_figure(row, picture, fmt::format("{} across, {} down", axes[pattern.across], axes[pattern.down]),
               longer * std::max<Index>(400 / longer, 1));
  }
  const auto is_full = [](const Exhibits::Pattern& pattern) { return std::ranges::min(pattern.counts) > 0; };
  section.add("p", fmt::format("Bright places in k-space have samples, in one image.{}",
                               std::ranges::all_of(exhibits.sampling, is_full) ? " Here every place has." : ""));
}

void add_coil_maps(const Element& section, const Exhibits& exhibits, const ScanLayout& layout) {
  const Volumes& maps = exhibits.coil_maps;
  if (maps.count == 0) return void(section.add("p", "The run kept no coil maps."));
  Geometry geometry = layout.slices[exhibits.slice].geometry;
  geometry.matrix = maps.shape;
  const View view(geometry, normal_axis_of(layout.grid.image));
  const Index columns = std::min<Index>(maps.count, 8);
  const auto part = [&](float Complex::*member) {
    std::vector<Plane> planes;
    for (Index first = 0; first < std::ssize(maps.values); first += voxels(maps.shape))
      planes.push_back(
          view.draw(0, view.pixel_mm(128), [&](Index voxel) { return maps.values[first + voxel].*member; }));
    return tile(planes, columns);
  };
  std::vector<float> sizes(maps.values.size());
  std::ranges::transform(maps.values, sizes.begin(), magnitude);
  const float white = std::max(GreyScale::of(sizes).white, 1e-30F);
  const Picture picture = in_colour(part(&Complex::re), part(&Complex::im), white);
  section.add_picture(picture, "The coil maps", 128 * columns);
  section.add(
      "p",
      fmt::format("These are the first {} channels after whitening and compression, with magnitude as brightness and "
                  "phase as hue. They should be smooth within the object, and mean nothing outside it.",
                  maps.count));
}

void add_noise_correlation(const Element& section, const Exhibits& exhibits) {
  const std::vector<float>& values = exhibits.noise_correlation;
  if (values.empty()) return void(section.add("p", "No noise scan was used, so the channels were not whitened."));
  if (values.size() == 1) return void(section.add("p", "The scan has a single channel."));
  const Index channels = std::llround(std::sqrt(values.size()));
  float largest = 0;
  for (Index i = 0; i < std::ssize(values); ++i)
    largest = i % (channels + 1) == 0 ? largest : std::max(largest, values[i]);
  section.add_picture(GreyScale{0, 1}.paint({channels, channels, values}), "The correlation of the noise", 256);
  section.add("p", fmt::format("Black is 0 and white is 1. The largest between two of the {} channels is {:.2f}. "
                               "Whitening removes it.",
                               channels, largest));
}

}  // namespace mrirecon::html
