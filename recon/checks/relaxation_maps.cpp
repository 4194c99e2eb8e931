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

void check_fingerprint_maps(const Batch& batch, std::span<const float> maps, Journal& journal) {
  const Index size = batch.frame_voxels();
  double fitted = 0;
  double left = 0;
  for (Index i = 0; i < size; ++i) {
    fitted += std::pow(maps[2 * size + i], 2);
    left += std::pow(maps[2 * size + i] * maps[3 * size + i], 2);
  }
  if (fitted == 0)
    return journal.warn("empty map",
                        fmt::format("nothing in slice {} rises above the noise, so its map is 0", batch.slice));
  journal.note_largest("match_residual", std::sqrt(left / fitted));
  if (left > 0.01 * fitted) {
    journal.warn("doubtful map", fmt::format("the dictionary leaves {:.0f}% of the signal of slice {} unexplained; the "
                                             "schedule or the inversion time may be wrong, or the sequence not FISP",
                                             100 * std::sqrt(left / fitted), batch.slice));
  }
}

}  // namespace mrirecon
