#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// One axis of a dense array. Its name must be a constant, which is not copied.
struct NamedAxis {
  std::string_view name;
  Index extent;

  bool operator==(const NamedAxis&) const = default;
};

/// The axes of a dense array, of which the first runs fastest.
class Axes {
 public:
  Axes(std::initializer_list<NamedAxis> axes) : axes_(axes) {}

  /// The axes x, y and z.
  static Axes of(const Shape& shape) { return {{"x", shape.x}, {"y", shape.y}, {"z", shape.z}}; }

  [[nodiscard]] Index elements() const;
  /// The extent of an axis, or 0 if there is none of that name.
  [[nodiscard]] Index extent(std::string_view name) const;
  [[nodiscard]] const NamedAxis& slowest() const { return axes_.back(); }
  [[nodiscard]] bool ends_with(std::string_view name) const { return !axes_.empty() && axes_.back().name == name; }

  /// The same axes with another extent for one of them. One that is new becomes the slowest.
  [[nodiscard]] Axes with(std::string_view name, Index extent) const;

  /// Such as "(x 64, y 64, coil 8)".
  [[nodiscard]] std::string text() const;

  bool operator==(const Axes&) const = default;

 private:
  std::vector<NamedAxis> axes_;
};

}  // namespace mrirecon
