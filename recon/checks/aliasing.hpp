#pragma once

#include "engine/job.hpp"
#include "recon/operators/fourier.hpp"

/// Whether a scan is too thinly sampled for its pipeline and channels. No misfit shows that, since the aliased image
/// fits the data that there are.
namespace mrirecon {

/// What is missing from the worst-sampled image of a Cartesian scan, or from the partitions of a stack.
struct Gaps {
  bool any = false;
  /// Whether every image skips lines in a regular pattern, whose aliases look like the object. Asked only for
  /// compressed sensing, which can remove the others.
  bool regular = true;
  /// The grid's lines over those acquired.
  double net_acceleration = 1;
  /// What has to be unfolded: the lines that the scan spans over those acquired, outside its fully sampled centre.
  double outer_acceleration = 1;
};

Gaps find_gaps(const ScanSource& source, const ScanLayout& layout, bool sparse);

void warn_of_gaps(const Job& job, const Gaps& gaps, Journal& journal);

/// The same for trajectories, whose gaps show only in their density weights. Gridding unfolds by one channel.
void warn_of_thin_trajectories(std::span<const std::shared_ptr<Fourier>> transforms, Index unfolding_channels,
                               Journal& journal);

}  // namespace mrirecon
