#pragma once

#include <span>

#include "recon/assembly/work_unit.hpp"
#include "recon/context.hpp"
#include "recon/series.hpp"

namespace mrirecon {

struct Pipeline {
  const char* name;
  const char* summary;
  /// Returns the unit's part of each of the job's series.
  std::vector<Images> (*run)(const WorkUnit&, Context&);
  bool (*uses_coil_maps)(const Options&, bool maps_supplied);
  bool iterative;
  /// Whether it fills in skipped lines, and so holds all of a frame's k-space on the device.
  bool fills_lines = false;
};

Pipeline direct_pipeline();
Pipeline sense_pipeline();
Pipeline grappa_pipeline();

std::span<const Pipeline> all_pipelines();

}  // namespace mrirecon
