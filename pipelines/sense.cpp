#include "pipelines/unfold.hpp"

namespace mrirecon {
namespace {

/// These differ only in what their job requires and takes by default.
Pipeline unfolding(const char* name, const char* summary) {
  return {name, summary, [](const Batch& batch, Context& context) { return unfold(batch, context); }, always_uses_maps,
          true};
}

}  // namespace

Pipeline sense_pipeline() {
  return unfolding("sense", "CG-SENSE on any trajectory, with coil maps estimated from the scan");
}

Pipeline b0_pipeline() { return unfolding("b0", "sense with the off-resonance of --field-map in its model"); }

Pipeline cs_pipeline() { return unfolding("cs", "Compressed-sensing SENSE, by default with wavelets"); }

}  // namespace mrirecon
