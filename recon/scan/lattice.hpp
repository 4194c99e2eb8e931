#pragma once

#include <optional>

#include "recon/scan/lines.hpp"

namespace mrirecon {

/// Every `step_z`th partition, and in it every `step_y`th line, moved by `shift` lines from one of them to the next.
/// Any regular undersampling has this form, CAIPIRINHA included.
struct Lattice {
  Index step_y = 1;
  Index step_z = 1;
  Index shift = 0;
  /// Which of the `factor()` translates of the pattern it is.
  Index translate = 0;

  [[nodiscard]] Index factor() const { return step_y * step_z; }
  [[nodiscard]] Index translate_at(Index ky, Index kz) const;
  [[nodiscard]] bool has(Index ky, Index kz) const { return translate_at(ky, kz) == translate; }
};

/// The densest lattice that the lines fill over all of k-space that they cover, but for a few lost ones.
std::optional<Lattice> find_lattice(const LineSet& lines);

}  // namespace mrirecon
