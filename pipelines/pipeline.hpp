#pragma once

#include <span>

#include "recon/assembly/work_unit.hpp"
#include "recon/context.hpp"

namespace mrirecon {

struct Pipeline {
  const char* name;
  const char* summary;
  /// Returns the unit's images on the device, [frame][voxel].
  Buffer<Complex> (*run)(const WorkUnit&, Context&);
  bool (*uses_coil_maps)(const Options&, bool maps_supplied);
  bool iterative;
};

Pipeline direct_pipeline();
Pipeline sense_pipeline();

std::span<const Pipeline> all_pipelines();

}  // namespace mrirecon
