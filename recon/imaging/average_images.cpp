#include "recon/imaging/average_images.hpp"

#include <algorithm>

#include "primitives/convolution/convolution.hpp"

namespace mrirecon {
namespace {

Index most_further_averages(std::span<const Frame> frames) {
  Index most = 0;
  for (const Frame& frame : frames) most = std::max(most, std::ssize(frame.averages));
  return most;
}

/// A Gaussian over which the phase of a shot is taken to be smooth.
std::unique_ptr<Convolution> plan_phase_blur(Device& host, const Shape& shape) {
  constexpr double deviation_voxels = 1.5;
  Triple<std::vector<Complex>> taps;
  for (int axis = 0; axis < 3; ++axis) {
    const int reach = shape[axis] > 1 ? 4 : 0;
    for (int i = -reach; i <= reach; ++i)
      taps[axis].push_back({static_cast<float>(std::exp(-std::pow(i / deviation_voxels, 2) / 2)), 0});
  }
  return plan_convolution(host, Convolution::Spec::separable(shape, true, taps));
}

void add_in_phase(std::span<const Complex> image, std::span<Complex> sum, Convolution& blur) {
  std::vector<Complex> products(image.size());
  std::vector<Complex> smooth(image.size());
  for (std::size_t i = 0; i < image.size(); ++i) products[i] = times_conj(image[i], sum[i]);
  blur.apply(&products.data()->re, &smooth.data()->re);
  for (std::size_t i = 0; i < image.size(); ++i) {
    const float size = std::hypot(smooth[i].re, smooth[i].im);
    sum[i] += std::isnormal(size) ? times_conj(image[i], smooth[i] * (1 / size)) : image[i];
  }
}

Frame copy_with_shots(Device& host, const Frame& frame) {
  Frame copy{frame.sampling, frame.channels,
             Buffer<Complex>(host, std::span(frame.samples.data(), frame.channels * frame.size())), frame.noise_gain};
  for (const Frame& shot : frame.shots) copy.shots.push_back(copy_with_shots(host, shot));
  return copy;
}

/// A frame that has no such average stands in with its own samples, since all are run together.
std::vector<Frame> copies_of_average(Device& host, std::span<const Frame> frames, Index number) {
  std::vector<Frame> copies;
  for (const Frame& frame : frames)
    copies.push_back(copy_with_shots(host, number < std::ssize(frame.averages) ? frame.averages[number] : frame));
  return copies;
}

}  // namespace

Imaging over_averages(Imaging imaging, const Task& task) {
  if (most_further_averages(task.batch.frames) == 0) return imaging;
  imaging.is_plain = false;
  imaging.run = [before = imaging.run, shape = task.batch.shape, slices = task.batch.slices](
                    std::span<const Frame> frames, Context& context) {
    const Index size = voxels(shape);
    const auto host = open_cpu();
    const auto blur = plan_phase_blur(*host, shape);
    std::vector<Complex> sums = before(frames, context).to_host();
    for (Index number = 0; number < most_further_averages(frames); ++number) {
      const std::vector<Complex> images = before(copies_of_average(*host, frames, number), context).to_host();
      for (Index i = 0; i < std::ssize(frames) * slices; ++i) {
        if (number < std::ssize(frames[i / slices].averages))
          add_in_phase(std::span(images).subspan(i * size, size), std::span(sums).subspan(i * size, size), *blur);
      }
    }
    for (Index i = 0; i < std::ssize(sums); ++i)
      sums[i] = sums[i] * (1 / static_cast<float>(1 + frames[i / size / slices].averages.size()));
    return to_device(context.device, sums);
  };
  return imaging;
}

}  // namespace mrirecon
