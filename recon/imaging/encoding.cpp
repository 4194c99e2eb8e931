#include "recon/imaging/encoding.hpp"

#include "recon/operators/off_resonance.hpp"
#include "recon/operators/slice_sum.hpp"

namespace mrirecon {

Axes image_axes(const Task& task) {
  const Axes one = Axes::of(task.batch.shape);
  return task.batch.slices > 1 ? one.with(axis::slice, task.batch.slices) : one;
}

LinearOperator encoding_through(const Frame& part, const Task& task,
                                const std::function<LinearOperator(const Calibration&)>& transform_for) {
  Device& device = task.context.device;
  std::vector<LinearOperator> slices;
  for (Index slice = 0; slice < task.batch.slices; ++slice) {
    const Calibration& known = task.known.of_slice(slice);
    slices.push_back(transform_for(known) * coils(device, part, known.maps));
  }
  if (slices.size() == 1) return slices.front();
  return slice_sum(device, *part.sampling, task.known.phases_of(*part.sampling), part.channels) *
         block_diagonal(axis::slice, slices);
}

LinearOperator encoding_of(const Frame& part, const Task& task, Weighted weighted) {
  const LinearOperator transform = fourier(task.context.planner.transform_of(part), part.channels, weighted);
  return encoding_through(part, task,
                          [&](const Calibration& known) { return with_off_resonance(transform, known.field); });
}

LinearOperator by_coils(const LinearOperator& a, const Fourier& transform) {
  return in_batches(a, axis::coil, transform.channels_at_once());
}

LinearOperator back_projection(const LinearOperator& encoding, const Frame& part, FourierPlanner& planner) {
  const std::shared_ptr<Fourier> transform = planner.transform_of(part);
  return by_coils(root_density_compensation(transform, part.channels) * encoding, *transform);
}

}  // namespace mrirecon
