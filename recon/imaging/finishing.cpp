#include "recon/imaging/finishing.hpp"

#include "primitives/core/for_each.hpp"
#include "recon/imaging/partial_fourier.hpp"
#include "recon/operators/slice_sum_bodies.hpp"

namespace mrirecon {

Imaging restore_partial_fourier(Imaging imaging, const Options& options, const Task& task) {
  const auto restorer = std::make_shared<PartialFourier>(
      task.context.device,
      task.known.maps.sets == 1 ? options.partial_fourier_for(options.keep_phase) : PartialFourierMethod::zero,
      task.context.journal);
  // Noise replicas solve again while its arrays are held.
  imaging.footprint = [before = imaging.footprint, restorer, task, again = options.solves_again()] {
    const Footprint own = restorer->footprint(*task.batch.frames.front().sampling);
    return again ? own + before() : before() + own;
  };
  imaging.run = [before = imaging.run, restorer](std::span<const Frame> frames, Context& context) {
    Buffer<Complex> images = before(frames, context);
    const Index each = images.size() / std::ssize(frames);
    for (Index f = 0; f < std::ssize(frames); ++f)
      restorer->restore(frames[f].sampling, images.data() + f * each, each / voxels(frames[f].sampling->shape));
    return images;
  };
  return imaging;
}

Imaging at_echo_time(Imaging imaging, const Options& options, const Task& task) {
  if (!task.known.field || options.echo_time_ms == 0) return imaging;
  imaging.footprint = [before = imaging.footprint, size = voxels(task.batch.shape)] {
    return before() + held<Complex>(size).released();
  };
  imaging.run = [before = imaging.run, task, seconds = options.echo_time_ms / 1000](std::span<const Frame> frames,
                                                                                    Context& context) {
    Buffer<Complex> images = before(frames, context);
    const Index size = voxels(task.batch.shape);
    for (Index i = 0; i < images.size() / size; ++i)
      task.known.of_slice(i % task.batch.slices).field->rewind(images.data() + i * size, 1, seconds);
    return images;
  };
  return imaging;
}

Imaging undo_displacements(Imaging imaging, const Task& task) {
  if (task.batch.slices == 1) return imaging;
  const Shape shape{task.batch.shape.x, task.batch.shape.y * task.batch.slices, 1};
  const Fft::Spec along_y{
      {shape.x, false}, {task.batch.shape.y, true}, {task.batch.elements() / voxels(task.batch.shape), false}};
  imaging.footprint = [before = imaging.footprint, along_y, task] {
    return before() + (fft_footprint(task.context.device, along_y) + held<Complex>(task.batch.elements())).released();
  };
  if (task.known.phases.displacements.empty()) return imaging;
  imaging.run = [before = imaging.run, along_y, shape, task](std::span<const Frame> frames, Context& context) {
    Buffer<Complex> images = before(frames, context);
    const Index height = task.batch.shape.y;
    std::vector<Complex> turns;
    for (const double displacement : task.known.phases.displacements) {
      for (Index y = 0; y < height; ++y) {
        turns.push_back(phasor(-displacement * static_cast<double>(signed_frequency(y, height))) *
                        (1 / static_cast<float>(height)));
      }
    }
    Buffer<Complex> moved(context.device, images.size());
    const std::unique_ptr<Fft> fft = plan_fft(context.device, along_y);
    fft->execute(images.data(), Direction::forward);
    for_each(context.device, shape, std::ssize(frames),
             slices::Turn<true, false, false>{to_device(context.device, turns).data(), images.data(), moved.data()});
    fft->execute(moved.data(), Direction::inverse);
    return moved;
  };
  return imaging;
}

}  // namespace mrirecon
