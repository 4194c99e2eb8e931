#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "recon/scan/side_inputs.hpp"

namespace mrirecon {

/// Values on square pixels, row by row from the top.
struct Plane {
  Index width = 0;
  Index height = 0;
  std::vector<float> values;
};

struct Picture {
  Index width;
  Index height;
  /// Row by row from the top, with `colours` bytes to a pixel: 1 for grey, or 3.
  std::vector<std::uint8_t> pixels;
  int colours = 1;
};

/// How a plane of a volume is turned: as a radiologist views the nearest of the axial, coronal and sagittal planes.
class View {
 public:
  /// The plane lies across this axis of the array.
  View(const Geometry& geometry, int normal_axis);

  /// Such as "axial".
  [[nodiscard]] const char* name() const { return name_; }
  /// The patient's sides at the left, right, top and bottom, such as "RLAP".
  [[nodiscard]] const char* sides() const { return sides_; }
  [[nodiscard]] int normal_axis() const { return normal_axis_; }
  [[nodiscard]] double longer_side_mm() const { return std::max(across_.length_mm, down_.length_mm); }
  /// The size of the finer voxels, or more if the plane would have over `most_pixels` along a side.
  [[nodiscard]] double pixel_mm(Index most_pixels) const;

  /// `value` takes the flat index of a voxel.
  [[nodiscard]] Plane draw(Index plane, double pixel_mm, const std::function<float(Index)>& value) const;
  [[nodiscard]] Plane draw_middle(std::span<const float> volume, Index most_pixels) const;

 private:
  /// An array axis as it runs across or down the screen.
  struct ScreenAxis {
    int axis;
    bool reversed;
    double length_mm;
  };

  Shape matrix_;
  int normal_axis_;
  const char* name_;
  const char* sides_;
  ScreenAxis across_{};
  ScreenAxis down_{};
};

/// The three planes of a volume, or the one of a slice.
std::vector<View> views_of(const Geometry& geometry);

/// Planes in a grid, each at the top left of a tile that fits the largest.
Plane tile(std::span<const Plane> planes, Index columns);

struct GreyScale {
  float black;
  float white;

  /// White is just under the brightest values, so that a few hot ones do not darken the rest.
  static GreyScale of(std::span<const float> values, bool are_times = false);
  [[nodiscard]] Picture paint(const Plane& plane) const;
};

}  // namespace mrirecon
