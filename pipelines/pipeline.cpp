#include "pipelines/pipeline.hpp"

namespace mrirecon {

std::span<const Pipeline> all_pipelines() {
  static const Pipeline table[] = {direct_pipeline(), sense_pipeline(), grappa_pipeline(),
                                   b0_pipeline(),     cs_pipeline(),    fieldmap_pipeline(),
                                   t1_pipeline(),     t2_pipeline(),    t2star_pipeline()};
  return table;
}

}  // namespace mrirecon
