#include "primitives/algebra/axes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrirecon {

Index Axes::elements() const {
  Index count = 1;
  for (const NamedAxis& axis : axes_) count *= axis.extent;
  return count;
}

Index Axes::extent(std::string_view name) const {
  const auto found = std::ranges::find(axes_, name, &NamedAxis::name);
  return found == axes_.end() ? 0 : found->extent;
}

Axes Axes::with(std::string_view name, Index extent) const {
  Axes changed = *this;
  const auto found = std::ranges::find(changed.axes_, name, &NamedAxis::name);
  if (found == changed.axes_.end()) {
    changed.axes_.push_back({name, extent});
  } else {
    found->extent = extent;
  }
  return changed;
}

std::string Axes::text() const {
  std::string list;
  for (const NamedAxis& axis : axes_) list += fmt::format("{}{} {}", list.empty() ? "" : ", ", axis.name, axis.extent);
  return "(" + list + ")";
}

}  // namespace mrirecon
