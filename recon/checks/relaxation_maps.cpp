#include "recon/checks/relaxation_maps.hpp"

#include <algorithm>

namespace mrirecon {

void check_relaxation_maps(const Batch& batch, std::span<const Complex> contrasts, std::span<const float> maps,
                           Journal& journal) {
  // Voxels count by their power, so that the doubtful ones at the edge of the air do not.
  const Index size = batch.frame_voxels();
  double fitted = 0;
  double doubtful = 0;
  for (Index i = 0; i < std::ssize(contrasts); ++i) {
    const float error = maps[3 * size + i % size];
    if (maps[i % size] > 0 || error > 0) fitted += power(contrasts[i]);
    if (error > maps[i % size] / 4) doubtful += power(contrasts[i]);
  }
  if (fitted == 0) {
    journal.warn("empty map", fmt::format("nothing in slice {} rises above the noise, so its map is 0", batch.slice));
  } else if (doubtful > 0.1 * fitted) {
    journal.warn("doubtful map",
                 fmt::format("for {:.0f}% of the signal of slice {} the time is in doubt by over a quarter; see the "
                             "error map. The scan's times may be too few, out of order or unsuited to the tissue",
                             100 * doubtful / fitted, batch.slice));
  }
}

}  // namespace mrirecon
