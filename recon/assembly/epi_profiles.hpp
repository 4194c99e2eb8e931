#pragma once

#include <map>
#include <memory>

#include "primitives/core/host_memory.hpp"
#include "recon/assembly/frame_reader.hpp"

namespace mrirecon {

class ProfileMap;
class ProfileMaps;

/// Regrids EPI readouts from their gradient's ramps, or their stored trajectory, to profiles along x.
class EpiProfiles {
 public:
  struct Regridding {
    /// It takes the samples as they are stored.
    std::shared_ptr<const ProfileMap> map;
    /// By kx in FFT order.
    std::vector<std::uint8_t> acquired;
    double noise_gain;
    /// The step in kx from sample to sample at the echo, in cycles per voxel.
    double central_step = 0;
  };

  struct Lines {
    /// [readout][channel][voxel], with the voxels in FFT order.
    HostArray<Complex> values;
    std::vector<std::shared_ptr<const Regridding>> regriddings;

    [[nodiscard]] std::span<const Complex> profile(Index readout) const {
      const std::size_t size = values.size() / regriddings.size();
      return std::span(values).subspan(readout * size, size);
    }
  };

  /// `maps` are shared with others, or null.
  explicit EpiProfiles(std::shared_ptr<ProfileMaps> maps);

  /// `readouts` are some of the reader's. A stored trajectory is taken to be late by `late_samples`.
  Lines read(FrameReader& reader, const Readouts& readouts, double late_samples = 0);

 private:
  std::shared_ptr<const Regridding> regridding_of(const Acquisition& acquisition, const FrameReader& reader,
                                                  double late_samples);

  std::shared_ptr<ProfileMaps> maps_;
  std::map<std::vector<Index>, std::shared_ptr<const Regridding>> regriddings_;
};

}  // namespace mrirecon
