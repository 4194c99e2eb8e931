#include "recon/imaging/finishing.hpp"

#include "recon/imaging/partial_fourier.hpp"

namespace mrirecon {

Imaging restore_partial_fourier(Imaging imaging, const Options& options, const Task& task) {
  const auto restorer = std::make_shared<PartialFourier>(
      task.context.device,
      task.known.maps.sets == 1 ? options.partial_fourier_for(options.keep_phase) : PartialFourierMethod::zero,
      task.context.journal);
  // Noise replicas solve again while its arrays are held.
  imaging.footprint = [before = imaging.footprint, restorer, task, again = options.measures_noise()] {
    const Footprint own = restorer->footprint(*task.batch.frames.front().sampling);
    return again ? own + before() : before() + own;
  };
  imaging.run = [before = imaging.run, restorer](std::span<const Frame> frames, Context& context) {
    Buffer<Complex> images = before(frames, context);
    for (Index f = 0; f < std::ssize(frames); ++f)
      restorer->restore(frames[f].sampling, images.data() + f * voxels(frames[f].sampling->shape), 1);
    return images;
  };
  return imaging;
}

Imaging at_echo_time(Imaging imaging, const Options& options, const Task& task) {
  if (!task.known.field || options.echo_time_ms == 0) return imaging;
  imaging.footprint = [before = imaging.footprint, size = voxels(task.batch.shape)] {
    return before() + held<Complex>(size).released();
  };
  imaging.run = [before = imaging.run, field = task.known.field, seconds = options.echo_time_ms / 1000](
                    std::span<const Frame> frames, Context& context) {
    Buffer<Complex> images = before(frames, context);
    field->rewind(images.data(), std::ssize(frames), seconds);
    return images;
  };
  return imaging;
}

}  // namespace mrirecon
