#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "recon/assembly/epi_readout.hpp"

namespace mrirecon {

/// The least-squares map from an EPI readout to the middle `width` voxels of its profile, which are in FFT order.
///
/// Voxels on opposite sides of the middle are solved for in pairs, as the coefficients of a cosine and a sine, which
/// makes the matrix real. Where the samples lie symmetrically too, the cosines see only the sums of opposite samples,
/// and the sines only their differences. Each symmetry halves the arithmetic.
class ProfileMap {
 public:
  ProfileMap(const EpiSamples& samples, Index width, bool is_mirrored);

  /// The channels of `samples` lie `stride` apart, and `profiles` is [channel][voxel]. Several threads may call this at
  /// once, each with a scratch of its own.
  void apply(const Complex* samples, Index stride, Index channels, Complex* profiles,
             std::vector<Complex>& scratch) const;

  /// The sum of the squares of the map's elements.
  [[nodiscard]] double squared_norm() const { return squared_norm_; }

 private:
  template <int Lanes>
  void fold(const Complex* samples, Complex* folded) const;
  template <int Lanes, int Channels>
  void multiply(const Complex* folded, Complex* pairs) const;

  /// Half of the samples, rounded up.
  Index half_;
  /// How many of the sums and differences each coefficient takes. Those of a sine are the last.
  Index terms_ = 0;
  /// By sample and by pair of voxels: the phases that move the middle of both to zero.
  std::vector<Complex> sample_phases_;
  std::vector<Complex> pair_phases_;
  /// [block of pairs][term][cosine, sine][pair]
  std::vector<float> weights_;
  /// Where each voxel lies in [upper voxel, lower voxel][pair].
  std::vector<Index> places_;
  double squared_norm_ = 0;
};

/// Fits each map once for all the workers of a scan, and for all the parts of a stream.
class ProfileMaps {
 public:
  /// Several threads may call this at once.
  std::shared_ptr<const ProfileMap> of(const EpiSamples& samples, Index width, bool is_mirrored);

  /// How many maps have been fitted.
  [[nodiscard]] Index fits() const { return fits_; }

 private:
  struct Entry {
    EpiSamples samples;
    Index width;
    bool is_mirrored;
    /// This is held while the map is fitted, so that only those who want the same one wait.
    std::unique_ptr<std::mutex> fitting = std::make_unique<std::mutex>();
    std::shared_ptr<const ProfileMap> map = {};
  };

  /// Null if there is no room for another.
  Entry* entry_for(const EpiSamples& samples, Index width, bool is_mirrored);

  std::mutex mutex_;
  std::list<Entry> entries_;
  Index elements_ = 0;
  std::atomic<Index> fits_ = 0;
};

}  // namespace mrirecon
