#pragma once

#include <span>

#include "recon/assembly/batch.hpp"
#include "recon/operators/context.hpp"
#include "recon/scan/series.hpp"

namespace mrirecon {

struct Pipeline {
  const char* name;
  const char* summary;
  /// Returns the batch's part of each of the job's series.
  std::vector<Images> (*run)(const Batch&, Context&);
  bool (*uses_coil_maps)(const Options&, bool maps_supplied);
  bool iterative;
  /// Whether it fills in skipped lines, and so holds all of a frame's k-space on the device.
  bool fills_lines = false;
  /// For a pipeline that makes maps from all contrasts of an image: its series, without their frames. It throws if the
  /// scan cannot serve. Whether such a pipeline is iterative depends on the scan.
  std::vector<Series> (*maps)(const ScanHeader&, const ScanLayout&) = nullptr;
};

inline bool always_uses_maps(const Options& /*options*/, bool /*maps_supplied*/) { return true; }

Pipeline direct_pipeline();
Pipeline sense_pipeline();
Pipeline grappa_pipeline();
Pipeline b0_pipeline();
Pipeline cs_pipeline();
Pipeline fieldmap_pipeline();
Pipeline t1_pipeline();
Pipeline t2_pipeline();
Pipeline t2star_pipeline();

std::span<const Pipeline> all_pipelines();

}  // namespace mrirecon
