#include "pipelines/pipeline.hpp"

namespace mrirecon {

std::span<const Pipeline> all_pipelines() {
  static const Pipeline table[] = {direct_pipeline(), sense_pipeline(), grappa_pipeline(), b0_pipeline(),
                                   fieldmap_pipeline()};
  return table;
}

}  // namespace mrirecon
