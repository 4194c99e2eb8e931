#include "io/images/nrrd.hpp"

#include <fmt/format.h>

namespace mrirecon {

std::string nrrd_header(const Geometry& geometry, Index volumes, bool is_complex, const std::string& caption) {
  const auto text = [](const Vector& v) { return fmt::format("({},{},{})", v.x, v.y, v.z); };
  std::vector<Index> sizes;
  std::vector<std::string> directions;
  std::vector<std::string> kinds;
  const auto add_axis = [&](Index size, const std::string& direction, const char* kind) {
    sizes.push_back(size);
    directions.push_back(direction);
    kinds.emplace_back(kind);
  };
  if (is_complex) add_axis(2, "none", "complex");
  for (int axis = 0; axis < 3; ++axis)
    add_axis(geometry.matrix[axis], text(step({}, geometry.voxel_mm[axis], geometry.directions[axis])), "domain");
  if (volumes > 1) add_axis(volumes, "none", "list");
  return fmt::format(
      "NRRD0004\ncontent: {}\ntype: float\ndimension: {}\nspace: left-posterior-superior\nsizes: {}\n"
      "space directions: {}\nkinds: {}\nendian: little\nencoding: raw\nspace origin: {}\n\n",
      caption, sizes.size(), fmt::join(sizes, " "), fmt::join(directions, " "), fmt::join(kinds, " "),
      text(geometry.position_of({0, 0, 0})));
}

}  // namespace mrirecon
