#pragma once

#include "boundary.hpp"
#include "mrirecon/image.hpp"
#include "recon/scan/series.hpp"

namespace mrirecon::v1 {

struct MRIRECON_HIDDEN Image::State {
  /// Blank, with a label for each slice or slab of each frame, slices fastest.
  State(const Series& series, const Geometry& volume, std::vector<ImageLabel> all_labels);

  void set(Index frame, Index slice, std::span<const mrirecon::Complex> image);
  [[nodiscard]] const ImageLabel& label(Index frame, Index plane) const;

  std::string name;
  std::string units;
  Values kind;
  Geometry geometry;
  std::vector<ImageLabel> labels;
  Index slices;
  Index frames;
  std::vector<float> floats;
  /// The number of its series, and of the images there before it.
  Index series_number = 0;
  Index earlier = 0;
};

struct MRIRECON_HIDDEN Result::State {
  std::vector<Image> images;
  std::vector<std::string> warnings;
  std::string report;
};

/// As `Image::voxel_to_lps`.
std::array<std::array<double, 4>, 4> matrix_of(const Geometry& geometry);

int counter_of(const Counters& counters, Counter which);

std::vector<std::string> warnings_of(const Journal& journal);

Result make_result(std::vector<Image> images, const Journal& journal, std::string report);

}  // namespace mrirecon::v1
