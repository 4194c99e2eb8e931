#include "recon/imaging/noise_maps.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "primitives/convolution/convolution.hpp"
#include "primitives/core/parallel.hpp"
#include "primitives/vector/channels.hpp"
#include "recon/assembly/coverage.hpp"
#include "recon/imaging/average_images.hpp"
#include "recon/imaging/leakage.hpp"

namespace mrirecon {
namespace {

/// Noise varies as smoothly as the coils' sensitivities, so a Gaussian of this deviation, in voxels, blurs it little.
double smoothing_width(Index voxels) { return voxels > 1 ? std::max(static_cast<double>(voxels) / 64, 0.6) : 0; }

/// The user's number, or else enough for this matrix.
int replicas_for(const Shape& shape, const Options& options) {
  double averaged = 1;
  for (int axis = 0; axis < 3; ++axis)
    averaged *= std::max(2 * std::sqrt(std::numbers::pi) * smoothing_width(shape[axis]), 1.0);
  // This many independent values give a deviation to 0.5%.
  return options.replicas.value_or(static_cast<int>(std::clamp(1e4 / averaged, 24.0, 512.0)));
}

/// The variance of the real or of the imaginary part of a sample.
double part_variance(const Batch& batch, const Frame& frame) {
  return batch.noise_variance.value() * frame.noise_gain / 2;
}

Frame with_more_noise(Device& host, const Batch& batch, const Frame& frame, Index replica) {
  Frame noisy{frame.sampling, frame.channels, Buffer<Complex>(host, frame.channels * frame.size()), frame.noise_gain};
  const auto deviation = static_cast<float>(std::sqrt(part_variance(batch, frame)));
  in_parallel(frame.channels, [&](Index channel) {
    // Every frame gets the same noise, so that what error is left in its map does not pass for noise over time.
    std::seed_seq seeds{replica, channel};
    std::mt19937 engine(seeds);
    std::normal_distribution<float> normal(0, deviation);
    for (Index i = 0; i < frame.size(); ++i) {
      const Complex noise = frame.sampling->is_acquired(i) ? Complex{normal(engine), normal(engine)} : Complex{0, 0};
      noisy.samples.data()[channel * frame.size() + i] =
          frame.samples.data()[channel * frame.size() + i] + noise * std::sqrt(frame.relative_noise(i));
    }
  });
  // Each average's noise is seeded past that of every replica.
  for (const Frame& average : frame.averages)
    noisy.averages.push_back(with_more_noise(host, batch, average, replica + ((1 + std::ssize(noisy.averages)) << 17)));
  for (const Frame& shot : frame.shots)
    noisy.shots.push_back(with_more_noise(host, batch, shot, replica + ((1 + std::ssize(noisy.shots)) << 17)));
  return noisy;
}

/// [frame][voxel]: the variance of one part of a voxel, or of its magnitude if that is all there is.
std::vector<double> replica_variances(const Imaging& imaging, const Options& options, const Task& task,
                                      std::span<const Complex> images) {
  const Batch& batch = task.batch;
  Context& context = task.context;
  const int replicas = replicas_for(batch.shape, options);
  const auto host = open_cpu();
  Journal unheard;
  Context quiet{context.device, unheard, context.planner};

  std::vector<double> squares(images.size());
  std::vector<Complex> sums(images.size());
  for (int replica = 0; replica < replicas; ++replica) {
    std::vector<Frame> frames;
    frames.reserve(batch.frames.size());
    for (const Frame& frame : batch.frames) frames.push_back(with_more_noise(*host, batch, frame, replica));
    const std::vector<Complex> noisy = imaging.run(frames, quiet).to_host();
    for (std::size_t i = 0; i < images.size(); ++i) {
      Complex change = noisy[i] - images[i];
      // A magnitude feels only the noise along its own phase, of which partial Fourier leaves more than across it.
      if (!options.keep_phase && power(images[i]) > 0)
        change = {times_conj(change, images[i]).re / std::sqrt(power(images[i])), 0};
      sums[i] += change;
      squares[i] += power(change);
    }
    context.on_progress(static_cast<double>(replica) / replicas);
  }
  for (std::size_t i = 0; i < images.size(); ++i) {
    squares[i] =
        std::max(squares[i] - double{power(sums[i])} / replicas, 0.0) / ((replicas - 1) * (options.keep_phase ? 2 : 1));
  }
  return squares;
}

/// The sum of squares of the maps that an image is combined by.
std::vector<double> map_powers(const Imaging& imaging, const Task& task) {
  const Index size = task.batch.frame_voxels();
  std::vector<double> powers(size, 1);
  if (!imaging.by_maps || task.known.maps.origin != CoilMaps::Origin::supplied) return powers;
  const Complex* maps = task.known.maps.sensitivities.data();
  Buffer<Complex> sums(task.context.device, size);
  sums.zero();
  add_channels(task.context.device, maps, maps, size, task.batch.channels, sums.data());
  std::ranges::transform(sums.to_host(), powers.begin(), &Complex::re);
  return powers;
}

/// Averages each frame's variances, times the maps' power, over neighbours that the maps cover.
void smooth(std::vector<double>& variances, std::span<const double> powers, const Shape& shape, Index slices) {
  Triple<std::vector<Complex>> taps;
  for (int axis = 0; axis < 3; ++axis) {
    const double width = smoothing_width(shape[axis]);
    for (double i = -std::ceil(2.5 * width); i <= std::ceil(2.5 * width); ++i) {
      taps[axis].push_back({i == 0 ? 1 : static_cast<float>(std::exp(-i * i / (2 * width * width))), 0});
    }
  }
  const auto host = open_cpu();
  const auto blur =
      plan_convolution(*host, Convolution::Spec::separable({shape.x, shape.y, shape.z * slices}, true, taps));
  std::vector<Complex> in(powers.size());
  std::vector<Complex> out(powers.size());
  for (double* frame = variances.data(); frame != variances.data() + variances.size(); frame += powers.size()) {
    const double largest = std::max(*std::max_element(frame, frame + powers.size()), 1e-300);
    for (std::size_t i = 0; i < in.size(); ++i)
      in[i] = {static_cast<float>(frame[i] / largest * powers[i]), powers[i] > 1e-12 ? 1.0F : 0.0F};
    blur->apply(&in.data()->re, &out.data()->re);
    for (std::size_t i = 0; i < in.size(); ++i)
      frame[i] = in[i].im > 0 ? largest * out[i].re / (out[i].im * powers[i]) : 0;
  }
}

std::vector<Images> make_images(const Imaging& imaging, const Options& options, const Task& task) {
  const Batch& batch = task.batch;
  Context& context = task.context;
  if (options.measures_noise() && !batch.noise_variance)
    throw Error("--snr-units and --g-factor need a noise scan, and this scan has no usable one; give it with --noise");
  std::vector<Images> made;
  made.push_back({imaging.run(batch.frames, context).to_host(), batch.image_scale});
  if (options.leakage) made.push_back(measure_leakage(imaging, made.front().values, task));
  if (!options.measures_noise()) return made;

  const Index size = batch.frame_voxels();
  std::vector<Complex>& images = made.front().values;
  context.journal.note("noise_replicas", Index{imaging.is_plain ? 0 : replicas_for(batch.shape, options)});
  std::vector<double> measured = context.timed("noise", [&] {
    return imaging.is_plain ? std::vector<double>() : replica_variances(imaging, options, task, images);
  });
  const std::vector<double> powers = map_powers(imaging, task);
  if (!imaging.is_plain) smooth(measured, powers, batch.shape, batch.slices);
  const auto transforms = context.planner.plan(batch.frames);
  std::vector<Complex> g_factors(images.size());
  for (Index f = 0; f < std::ssize(batch.frames); ++f) {
    const std::vector<float>& weights = transforms[f]->weights();
    const double plain = part_variance(batch, batch.frames[f]) /
                         static_cast<double>(1 + batch.frames[f].averages.size()) *
                         std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    // As many samples, if they could cover the same k-space without a gap: the full scan's variance times the
    // acceleration.
    const double ideal =
        plain *
        std::pow(covered_fraction(*batch.frames[f].sampling) / std::accumulate(weights.begin(), weights.end(), 0.0), 2);
    for (Index voxel = 0, i = f * size; voxel < size; ++voxel, ++i) {
      const double variance = !(powers[voxel] > 1e-12) ? 0 : imaging.is_plain ? plain / powers[voxel] : measured[i];
      g_factors[i].re = static_cast<float>(std::sqrt(variance * powers[voxel] / ideal));
      if (options.snr_units) images[i] = images[i] * (variance > 0 ? static_cast<float>(1 / std::sqrt(variance)) : 0);
    }
  }
  if (options.snr_units) made.front().scale = 1;
  if (options.g_factor) made.push_back({std::move(g_factors)});
  return made;
}

}  // namespace

std::vector<Series> image_series(const Request& request) {
  const Options& options = request.options;
  std::vector<Series> series{{"", request.pipeline, options.keep_phase ? Values::complex : Values::magnitude,
                              options.snr_units ? "1" : "", request.layout.frames}};
  if (options.snr_units) series.front().description += ", SNR units";
  if (options.leakage) series.push_back(leakage_series(request));
  if (options.g_factor) series.push_back({"gfactor", "g-factor", Values::real, "1", request.layout.frames});

  return series;
}

Work with_noise_maps(const Imaging& imaging, const Options& options, const Task& task) {
  const auto footprint = [=] {
    const Batch& batch = task.batch;
    // The images come to the host, and are copied there once if they are cropped.
    Footprint images = imaging.footprint() + on_host<Complex>(2 * batch.elements());
    if (options.leakage) images += held<Complex>(5 * batch.frame_voxels()).released();
    if (!options.measures_noise()) return images;
    const Index samples = std::ssize(batch.frames) * batch.channels * batch.frames.front().size();
    return images.repeated(imaging.is_plain ? 1 : replicas_for(batch.shape, options) + 1) +
           on_host<Complex>(samples + 3 * batch.elements());
  };
  return {footprint, [=] { return make_images(over_averages(imaging, task), options, task); }};
}

}  // namespace mrirecon
