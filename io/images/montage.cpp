#include "io/images/montage.hpp"

#include <algorithm>

namespace mrirecon {
namespace {

constexpr Index most_tiles = 36;

/// An array axis as it runs across or down the screen.
struct ScreenAxis {
  int axis;
  bool reversed;
  double length_mm;
};

std::pair<ScreenAxis, ScreenAxis> view_of(const Geometry& geometry, int normal_axis) {
  const Vector& normal = geometry.directions[normal_axis];
  const bool axial = std::abs(normal.z) >= std::max(std::abs(normal.x), std::abs(normal.y));
  const bool sagittal = !axial && std::abs(normal.x) > std::abs(normal.y);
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
  return {screen_axis(across, right), screen_axis(along, down)};
}

/// One plane on a tile of `width` x `height` pixels, which it fills from the top left.
void draw(const ImageSeries& series, std::span<const float> stored, Index plane, int normal_axis, double pixel_mm,
          Index width, Index height, Index pitch, float* tile) {
  const ScanLayout& layout = series.layout();
  const Shape& matrix = layout.grid.image;
  const Index image = plane / matrix[normal_axis];
  const auto view = view_of(layout.slices[image % std::ssize(layout.slices)].geometry, normal_axis);
  Shape at{};
  at[normal_axis] = plane % matrix[normal_axis];
  const auto locate = [&](const ScreenAxis& screen, Index pixel) {
    const Index size = matrix[screen.axis];
    const auto voxel = static_cast<Index>((static_cast<double>(pixel) + 0.5) * pixel_mm / screen.length_mm *
                                          static_cast<double>(size));
    at[screen.axis] = screen.reversed ? size - 1 - voxel : voxel;
    return voxel < size;
  };
  for (Index row = 0; row < height && locate(view.second, row); ++row) {
    for (Index column = 0; column < width && locate(view.first, column); ++column) {
      const Complex value = series.voxel(stored, flat_index(matrix, at.x, at.y, at.z));
      tile[row * pitch + column] = series.is_complex() ? magnitude(value) : value.re;
    }
  }
}

}  // namespace

Picture make_montage(const ImageSeries& series) {
  const ScanLayout& layout = series.layout();
  const Shape& matrix = layout.grid.image;
  const int normal_axis = matrix.z > 1 && matrix.x == 1 ? 0 : matrix.z > 1 && matrix.y == 1 ? 1 : 2;
  const Index planes = matrix[normal_axis] * series.slices() * series.frames();
  const Index tiles = std::min(planes, most_tiles);
  const auto columns = static_cast<Index>(std::ceil(std::sqrt(tiles)));

  double width_mm = 0;
  double height_mm = 0;
  for (const Slice& slice : layout.slices) {
    const auto view = view_of(slice.geometry, normal_axis);
    width_mm = std::max(width_mm, view.first.length_mm);
    height_mm = std::max(height_mm, view.second.length_mm);
  }
  const Triple<double>& voxel_mm = layout.grid.voxel_mm;
  const double pixel_mm = std::max(std::min(voxel_mm[(normal_axis + 1) % 3], voxel_mm[(normal_axis + 2) % 3]),
                                   std::max(width_mm, height_mm) / 2048);
  const Index width = std::max<Index>(std::llround(width_mm / pixel_mm), 1);
  const Index height = std::max<Index>(std::llround(height_mm / pixel_mm), 1);

  Picture picture{columns * width, ceil_div(tiles, columns) * height, {}};
  std::vector<float> values(picture.width * picture.height);
  HostArray<float> stored;
  for (Index tile = 0, loaded = -1; tile < tiles; ++tile) {
    const Index plane = (2 * tile + 1) * planes / (2 * tiles);
    const Index image = plane / matrix[normal_axis];
    if (std::exchange(loaded, image) != image) stored = series.image(image % series.slices(), image / series.slices());
    draw(series, stored, plane, normal_axis, pixel_mm, width, height, picture.width,
         values.data() + tile / columns * height * picture.width + tile % columns * width);
  }

  // White is just under the brightest pixels, so that a few hot ones do not darken the rest.
  std::vector<float> sorted = values;
  const auto bright = sorted.end() - 1 - std::ssize(sorted) / 500;
  std::ranges::nth_element(sorted, bright);
  float white = *bright > 0 ? *bright : *std::max_element(bright, sorted.end());
  if (series.info().is_time()) white = std::min(white, longest_shown(values));
  const float black = std::min(*std::min_element(sorted.begin(), sorted.end()), 0.0F);
  picture.pixels.resize(values.size());
  if (white > black) {
    std::ranges::transform(values, picture.pixels.begin(), [=](float value) {
      return std::lround(255 * std::min((value - black) / (white - black), 1.0F));
    });
  }
  return picture;
}

}  // namespace mrirecon
