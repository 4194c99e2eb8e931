#include "recon/scan/lines.hpp"

#include <algorithm>
#include <cmath>

namespace mrirecon {

bool LineSet::on_grid(Index ky, Index kz) const {
  return ky >= -(grid_.y / 2) && ky < grid_.y - grid_.y / 2 && kz >= -(grid_.z / 2) && kz < grid_.z - grid_.z / 2;
}

void LineSet::add(Index ky, Index kz) {
  if (on_grid(ky, kz)) present_[slot(ky, kz)] = true;
}

Index LineSet::count() const { return std::count(present_.begin(), present_.end(), true); }

bool LineSet::has_gaps() const {
  const auto gap_in = [&](Index first, Index stride, Index length) {
    Index runs = 0;
    for (Index i = 0; i < length; ++i) {
      runs += present_[first + i * stride] && (i == 0 || !present_[first + (i - 1) * stride]) ? 1 : 0;
    }
    return runs > 1;
  };
  for (Index z = 0; z < grid_.z; ++z) {
    if (gap_in(z * grid_.y, 1, grid_.y)) return true;
  }
  for (Index y = 0; y < grid_.y; ++y) {
    if (gap_in(y, grid_.y, grid_.z)) return true;
  }
  return false;
}

std::vector<Shape> LineSet::list() const {
  std::vector<Shape> lines;
  for (Index i = 0; i < std::ssize(present_); ++i) {
    if (present_[i]) lines.push_back({0, i % grid_.y - grid_.y / 2, i / grid_.y - grid_.z / 2});
  }
  return lines;
}

LineSet LineSet::hull() const {
  // Andrew's monotone chain, along the side of low ky and that of high ky.
  const auto side = [lines = list()](Index sign) {
    std::vector<Shape> chain;
    for (const Shape& k : lines) {
      if (!chain.empty() && chain.back().z == k.z) {
        if (sign < 0) continue;
        chain.pop_back();
      }
      while (chain.size() > 1) {
        const Shape& a = chain[chain.size() - 2];
        const Shape& b = chain.back();
        if (sign * ((b.y - a.y) * (k.z - a.z) - (k.y - a.y) * (b.z - a.z)) > 0) break;
        chain.pop_back();
      }
      chain.push_back(k);
    }
    return chain;
  };
  const auto edge = [](const std::vector<Shape>& chain, Index kz) {
    const auto b = std::ranges::lower_bound(chain, kz, {}, &Shape::z);
    if (b->z == kz) return static_cast<double>(b->y);
    const auto a = std::prev(b);
    return static_cast<double>(a->y) +
           static_cast<double>((b->y - a->y) * (kz - a->z)) / static_cast<double>(b->z - a->z);
  };
  const std::vector<Shape> low = side(-1);
  const std::vector<Shape> high = side(1);
  LineSet hull(grid_);
  if (low.empty()) return hull;
  for (Index kz = low.front().z; kz <= low.back().z; ++kz) {
    const Index last = std::llround(std::floor(edge(high, kz)));
    for (Index ky = std::llround(std::ceil(edge(low, kz))); ky <= last; ++ky) hull.add(ky, kz);
  }
  return hull;
}

bool LineSet::covers(const Box& box) const {
  for (Index kz = box.first.z; kz < box.first.z + box.size.z; ++kz) {
    for (Index ky = box.first.y; ky < box.first.y + box.size.y; ++ky) {
      if (!has(ky, kz)) return false;
    }
  }
  return true;
}

Box LineSet::full_box(Index ky, Index kz, Index most) const {
  if (!has(ky, kz)) return {};
  Box box{{0, ky, kz}, {0, 1, 1}};
  for (Index round = 0; round < most; ++round) {
    for (const int axis : {1, 2}) {
      for (const Index back : {1, 0}) {
        Box larger = box;
        larger.first[axis] -= back;
        if (++larger.size[axis] <= most && covers(larger)) box = larger;
      }
    }
  }
  return box;
}

}  // namespace mrirecon
