#include "recon/scan/lines.hpp"

#include <algorithm>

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

bool LineSet::is_lopsided() const {
  Shape low{};
  Shape high{};
  for (Index i = 0; i < std::ssize(present_); ++i) {
    if (!present_[i]) continue;
    const Shape k{0, i % grid_.y - grid_.y / 2, i / grid_.y - grid_.z / 2};
    for (const int axis : {1, 2}) {
      low[axis] = std::max(low[axis], -k[axis]);
      high[axis] = std::max(high[axis], k[axis]);
    }
  }
  // An even matrix, and the last lines of an accelerated one, make a few lines of difference by themselves.
  return std::abs(low.y - high.y) > 4 + grid_.y / 16 || std::abs(low.z - high.z) > 4 + grid_.z / 16;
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
