#include "recon/imaging/slice_by_slice.hpp"

namespace mrirecon {

Imaging slice_by_slice(const Task& task, const std::function<Imaging(const Task&, Index slice)>& plan) {
  if (task.batch.slices == 1) return plan(task, 0);
  std::vector<Imaging> slices;
  for (Index slice = 0; slice < task.batch.slices; ++slice)
    slices.push_back(plan({task.batch, task.known.of_slice(slice), task.context}, slice));

  Imaging all = slices.front();
  all.footprint = [slices, task] {
    Footprint sum = held<Complex>(task.batch.elements());
    for (const Imaging& slice : slices) {
      Footprint own = slice.footprint();
      // The slices share their transforms, and each one's images are dropped once they are copied.
      const double shared = &slice == slices.data() ? 0 : task.context.planner.footprint().kept;
      own.kept -= shared + held<Complex>(task.batch.elements() / task.batch.slices).kept;
      own.peak -= shared;
      sum += own;
    }
    return sum;
  };
  all.run = [slices, task](std::span<const Frame> frames, Context& context) {
    const Index size = voxels(task.batch.shape);
    Buffer<Complex> images(context.device, task.batch.elements());
    for (Index slice = 0; slice < task.batch.slices; ++slice) {
      const Buffer<Complex> own = slices[slice].run(frames, context);
      for (Index f = 0; f < std::ssize(frames); ++f) {
        context.device.copy(images.data() + (f * task.batch.slices + slice) * size, own.data() + f * size,
                            size * sizeof(Complex));
      }
    }
    return images;
  };
  return all;
}

}  // namespace mrirecon
