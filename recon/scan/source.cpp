#include "recon/scan/source.hpp"

#include <set>

namespace mrirecon {

Readouts spread_over(const Readouts& all, std::size_t count) {
  if (all.size() <= count) return all;
  std::set<Index> picked{all.back()};
  for (std::size_t i = 0; i < count; ++i) {
    const double fraction = std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0);
    picked.insert(all[static_cast<std::size_t>(fraction * static_cast<double>(all.size()))]);
  }
  return {picked.begin(), picked.end()};
}

}  // namespace mrirecon
