#include "io/images/montage.hpp"

#include <algorithm>

namespace mrirecon {

Picture make_montage(const ImageSeries& series, Index most_pixels) {
  constexpr Index most_tiles = 36;
  const ScanLayout& layout = series.layout();
  const Shape& matrix = layout.grid.image;
  const int normal_axis = normal_axis_of(matrix);
  const Index planes = matrix[normal_axis] * series.slices() * series.frames();
  const Index tiles = std::min(planes, most_tiles);
  const double pixel_mm = View(layout.slices.front().geometry, normal_axis).pixel_mm(most_pixels);

  std::vector<Plane> drawn;
  HostArray<float> stored;
  for (Index i = 0, loaded = -1; i < tiles; ++i) {
    const Index plane = (2 * i + 1) * planes / (2 * tiles);
    const Index image = plane / matrix[normal_axis];
    if (std::exchange(loaded, image) != image) stored = series.image(image % series.slices(), image / series.slices());
    drawn.push_back(
        View(layout.slices[image % series.slices()].geometry, normal_axis)
            .draw(plane % matrix[normal_axis], pixel_mm, [&](Index voxel) { return series.shown(stored, voxel); }));
  }
  const Plane all = tile(drawn, static_cast<Index>(std::ceil(std::sqrt(tiles))));
  return GreyScale::of(all.values, series.info().is_time()).paint(all);
}

}  // namespace mrirecon
