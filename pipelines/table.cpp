#include <algorithm>

#include "pipelines/pipeline.hpp"

namespace mrirecon {

// Each is defined in a file of this folder. A new one is declared here and listed below.
Pipeline direct_pipeline();
Pipeline sense_pipeline();
Pipeline grappa_pipeline();
Pipeline b0_pipeline();
Pipeline cs_pipeline();
Pipeline fieldmap_pipeline();
Pipeline t1_pipeline();
Pipeline t2_pipeline();
Pipeline t2star_pipeline();
Pipeline adc_pipeline();
Pipeline subspace_pipeline();
Pipeline mrf_pipeline();
Pipeline realtime_pipeline();
Pipeline coil_maps_pipeline();
Pipeline coil_images_pipeline();

std::span<const Pipeline> all_pipelines() {
  static const Pipeline table[] = {direct_pipeline(),   sense_pipeline(),     grappa_pipeline(),     b0_pipeline(),
                                   cs_pipeline(),       fieldmap_pipeline(),  t1_pipeline(),         t2_pipeline(),
                                   t2star_pipeline(),   adc_pipeline(),       subspace_pipeline(),   mrf_pipeline(),
                                   realtime_pipeline(), coil_maps_pipeline(), coil_images_pipeline()};
  return table;
}

const Pipeline* find_pipeline(std::string_view name) {
  const auto found = std::ranges::find(all_pipelines(), name, &Pipeline::name);
  return found == all_pipelines().end() ? nullptr : &*found;
}

}  // namespace mrirecon
