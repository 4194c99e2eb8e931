#include "primitives/exact_sum/nodes.hpp"

namespace mrirecon::exact {
namespace {

std::vector<Node> sample_nodes(const ExactSum::Spec& spec, double scale) {
  std::vector<Node> nodes(spec.points.size());
#pragma omp parallel for if (nodes.size() > 16384)
  for (std::size_t m = 0; m < nodes.size(); ++m) {
    for (int axis = 0; axis < 3; ++axis) {
      const double turns = scale * spec.points[m][axis];
      nodes[m].place[axis] = static_cast<std::uint32_t>(std::llround((turns - std::floor(turns)) * fixed_per_turn));
    }
    nodes[m].slope = spec.has_field() ? static_cast<float>(scale) * spec.times_s[m] : 0;
  }
  return nodes;
}

}  // namespace

Nodes::Nodes(const ExactSum::Spec& spec)
    : inputs(sample_nodes(spec, static_cast<int>(spec.direction))), outputs(voxels(spec.shape)) {
  const Shape& shape = spec.shape;
#pragma omp parallel for if (outputs.size() > 16384)
  for (Index n = 0; n < voxels(shape); ++n) {
    const Shape at = position_in(shape, n);
    for (int axis = 0; axis < 3; ++axis)
      outputs[n].place[axis] = static_cast<std::uint32_t>(at[axis] - shape[axis] / 2);
    outputs[n].slope = spec.has_field() ? spec.off_resonance_hz[n] : 0;
  }
  if (spec.direction == Direction::forward) inputs.swap(outputs);
}

std::vector<Node> Folding::samples(const ExactSum::Spec& spec) { return sample_nodes(spec, 0.5); }

}  // namespace mrirecon::exact
