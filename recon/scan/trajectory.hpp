#pragma once

#include <optional>

#include "recon/scan/grid.hpp"
#include "recon/scan/reading_options.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// What a spread of a scan's stored trajectories looks like. MRD defines neither their units nor their columns.
class TrajectorySurvey {
 public:
  TrajectorySurvey(ScanSource& source, const Readouts& imaging);

  /// Never `automatic`.
  [[nodiscard]] TrajectoryColumns columns(const EncodingSpace& space, const ReadingOptions& options,
                                          Journal& journal) const;

  /// The factors from stored coordinates to cycles per voxel of the output; 0 for a column that is not a coordinate.
  /// `round` says that the header declares spokes or spirals, and `shares_scale` that the converter scales all axes
  /// alike.
  [[nodiscard]] Triple<double> scale(const Grid& grid, TrajectoryColumns columns, TrajectoryUnits given, bool round,
                                     bool shares_scale, Journal& journal) const;

  /// Whether the readouts are lines along x that run both ways.
  [[nodiscard]] bool is_echo_train() const {
    return runs_up_ && runs_down_ && reach(1) > 0 && sideways_ <= 0.05 * reach(0);
  }

 private:
  void add(const Acquisition& acquisition);
  [[nodiscard]] bool third_column_is_kz(const EncodingSpace& space, Journal& journal) const;
  [[nodiscard]] bool follows_counters(int axis) const;
  [[nodiscard]] double reach(int axis) const { return std::max(-lowest_[axis], highest_[axis]); }
  [[nodiscard]] double reach_in_plane() const { return std::max(reach(0), reach(1)); }

  Index stored_columns_;
  Triple<double> lowest_{INFINITY, INFINITY, INFINITY};
  Triple<double> highest_{-INFINITY, -INFINITY, -INFINITY};
  /// For y and z: each readout's counter, and its coordinate.
  Triple<std::vector<std::pair<double, double>>> steps_;
  /// The most that ky changes within one readout.
  double sideways_ = 0;
  /// Whether readouts without the reversal flag run up kx, and down it.
  bool rising_ = false;
  bool falling_ = false;
  /// The same of all readouts.
  bool runs_up_ = false;
  bool runs_down_ = false;
};

}  // namespace mrirecon
