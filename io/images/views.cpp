#include "io/images/views.hpp"

#include <algorithm>

#include "io/images/series.hpp"

namespace mrirecon {

View::View(const Geometry& geometry, int normal_axis) : matrix_(geometry.matrix), normal_axis_(normal_axis) {
  const Vector& normal = geometry.directions[normal_axis];
  const bool axial = std::abs(normal.z) >= std::max(std::abs(normal.x), std::abs(normal.y));
  const bool sagittal = !axial && std::abs(normal.x) > std::abs(normal.y);
  name_ = axial ? "axial" : sagittal ? "sagittal" : "coronal";
  sides_ = axial ? "RLAP" : sagittal ? "APHF" : "RLHF";
  const Vector right = sagittal ? Vector{0, 1, 0} : Vector{1, 0, 0};
  const Vector down = axial ? Vector{0, 1, 0} : Vector{0, 0, -1};
  int across = (normal_axis + 1) % 3;
  int along = (normal_axis + 2) % 3;
  if (std::abs(dot(geometry.directions[along], right)) > std::abs(dot(geometry.directions[across], right)))
    std::swap(across, along);
  const auto screen_axis = [&](int axis, const Vector& towards) {
    return ScreenAxis{axis, dot(geometry.directions[axis], towards) < 0,
                      geometry.voxel_mm[axis] * static_cast<double>(geometry.matrix[axis])};
  };
  across_ = screen_axis(across, right);
  down_ = screen_axis(along, down);
}

double View::pixel_mm(Index most_pixels) const {
  const auto voxel_mm = [&](const ScreenAxis& screen) {
    return screen.length_mm / static_cast<double>(matrix_[screen.axis]);
  };
  return std::max(std::min(voxel_mm(across_), voxel_mm(down_)), longer_side_mm() / static_cast<double>(most_pixels));
}

Plane View::draw(Index plane, double pixel_mm, const std::function<float(Index)>& value) const {
  const auto pixels = [&](const ScreenAxis& screen) {
    return std::max<Index>(std::llround(screen.length_mm / pixel_mm), 1);
  };
  Plane drawn{pixels(across_), pixels(down_), {}};
  Shape at{};
  at[normal_axis_] = plane;
  const auto locate = [&](const ScreenAxis& screen, Index pixel) {
    const Index size = matrix_[screen.axis];
    const Index voxel = (2 * pixel + 1) * size / (2 * pixels(screen));
    at[screen.axis] = screen.reversed ? size - 1 - voxel : voxel;
  };
  for (Index row = 0; row < drawn.height; ++row) {
    locate(down_, row);
    for (Index column = 0; column < drawn.width; ++column) {
      locate(across_, column);
      drawn.values.push_back(value(flat_index(matrix_, at.x, at.y, at.z)));
    }
  }
  return drawn;
}

Plane View::draw_middle(std::span<const float> volume, Index most_pixels) const {
  return draw(matrix_[normal_axis_] / 2, pixel_mm(most_pixels), [&](Index voxel) { return volume[voxel]; });
}

std::vector<View> views_of(const Geometry& geometry) {
  const Shape& matrix = geometry.matrix;
  if (std::min({matrix.x, matrix.y, matrix.z}) == 1) return {View(geometry, normal_axis_of(matrix))};
  return {View(geometry, 2), View(geometry, 1), View(geometry, 0)};
}

Plane tile(std::span<const Plane> planes, Index columns) {
  Index width = 0;
  for (const Plane& plane : planes) width = std::max(width, plane.width);
  Plane all{columns * width, 0, {}};
  for (Index i = 0, top = 0; i < std::ssize(planes); ++i) {
    if (i % columns == 0) top = all.height;
    all.height = std::max(all.height, top + planes[i].height);
    all.values.resize(all.width * all.height);
    for (Index row = 0; row < planes[i].height; ++row) {
      std::copy_n(planes[i].values.begin() + row * planes[i].width, planes[i].width,
                  all.values.begin() + (top + row) * all.width + i % columns * width);
    }
  }
  return all;
}

GreyScale GreyScale::of(std::span<const float> values, bool are_times) {
  std::vector<float> sorted(values.begin(), values.end());
  const auto bright = sorted.end() - 1 - std::ssize(sorted) / 500;
  std::ranges::nth_element(sorted, bright);
  const float white = *bright > 0 ? *bright : *std::max_element(bright, sorted.end());
  return {std::min(std::ranges::min(sorted), 0.0F), are_times ? std::min(white, longest_shown(values)) : white};
}

Picture GreyScale::paint(const Plane& plane) const {
  Picture picture{plane.width, plane.height, std::vector<std::uint8_t>(plane.values.size())};
  if (!(white > black)) return picture;
  std::ranges::transform(plane.values, picture.pixels.begin(), [this](float value) {
    return std::lround(255 * std::clamp((value - black) / (white - black), 0.0F, 1.0F));
  });
  return picture;
}

}  // namespace mrirecon
