#pragma once

#include "recon/operators/fourier.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// What is missing from the worst-sampled image of a Cartesian scan, or from the partitions of a stack.
struct Gaps {
  bool any = false;
  /// "lines" or "partitions", for messages.
  const char* skipped = "lines";
  /// The grid's lines over those acquired.
  double net_acceleration = 1;
  /// What has to be unfolded: the lines that the scan spans over those acquired, outside its fully sampled centre.
  double outer_acceleration = 1;
};

Gaps find_gaps(const ScanSource& source, const ScanLayout& layout);

/// Whether every image that skips lines does so in a regular pattern, whose aliases look like the object. Compressed
/// sensing can remove the others.
bool skips_regularly(const ScanSource& source, const ScanLayout& layout);

/// For a pipeline that leaves the gaps zero.
void warn_of_zero_filling(const Gaps& gaps, std::string_view pipeline, Journal& journal);

/// For one that fills them by parallel imaging.
void warn_of_acceleration(const Gaps& gaps, Index channels, Journal& journal);

/// Simultaneous slices multiply the acceleration, and so do shots that are first reconstructed alone. Throws if the
/// channels are too few for the phases of such shots.
void check_unfolding(const ScanSource& source, const ScanLayout& layout, const Gaps& gaps, Index channels,
                     Journal& journal);

/// Warns of trajectories, whose gaps show only in their density weights. Gridding unfolds by one channel.
void warn_of_thin_trajectories(std::span<const std::shared_ptr<Fourier>> transforms, Index unfolding_channels,
                               Journal& journal);

}  // namespace mrirecon
