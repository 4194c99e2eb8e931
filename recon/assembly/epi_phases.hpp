#pragma once

#include "recon/assembly/epi_profiles.hpp"
#include "recon/assembly/epi_shots.hpp"
#include "recon/assembly/ghost_search.hpp"

namespace mrirecon {

/// Finds the phases that free the lines of EPI of their ghost, and of the drift in frequency since the slice's first
/// shot.
class EpiPhases {
 public:
  /// What the references refer to must outlive this. `maps` may be null.
  EpiPhases(ScanSource& source, const ScanLayout& layout, Journal& journal, std::shared_ptr<ProfileMaps> maps)
      : profiles(std::move(maps)), source_(source), layout_(layout), journal_(journal), shots_(source, layout) {}

  /// What the profile of each readout is to be multiplied by. `readouts` are the reader's, in the order acquired.
  /// `lines` are their profiles, or null if those have not been made.
  std::vector<LinePhase> of(FrameReader& reader, const Readouts& readouts, const EpiProfiles::Lines* lines);

  /// The ghost that each of some simultaneous slices keeps once that of their sum is corrected, by the navigators of
  /// their references: as `SlicePhases::ghosts`. It is empty if they show no difference.
  std::vector<LinePhase> ghosts_beside_common(std::span<const Readouts> references);

  [[nodiscard]] const EpiShots& shots() const { return shots_; }
  [[nodiscard]] Journal& journal() const { return journal_; }

  EpiProfiles profiles;

 private:
  /// What a set of navigators shows.
  struct Navigated {
    /// The phase of forward lines less that of backward ones.
    LinePhase ghost;
    /// The last navigator's product with the first, if they run the same way, and the lines between them.
    ProfileProduct advance;
    Index lines_apart = 0;
    /// The sums of the forward and of the backward profiles.
    std::array<std::vector<Complex>, 2> sums = {};
  };

  /// A readout's place in k-space, in cycles per field of view, and in its shot.
  struct TrainLine {
    double ky;
    double kz;
    const Navigators* navigators;
    bool is_backward = false;
    /// How many lines after its shot's passing of ky = 0 it came.
    double lines_after_centre = 0;
  };

  [[nodiscard]] std::vector<TrainLine> follow_train(const Readouts& readouts) const;
  Navigated navigate(const Navigators& navigators);
  /// In turns for each line.
  double drift_of(const Navigated& now, Index readout);
  [[nodiscard]] std::optional<GhostCost> cost_of(std::span<const TrainLine> train,
                                                 const EpiProfiles::Lines& lines) const;

  ScanSource& source_;
  const ScanLayout& layout_;
  Journal& journal_;
  EpiShots shots_;
  std::map<const Navigators*, Navigated> first_shots_;
};

}  // namespace mrirecon
