#include "recon/fitting/relaxation.hpp"

#include <numeric>
#include <set>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/moments.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/assembly/coverage.hpp"
#include "recon/fitting/fit_bodies.hpp"

namespace mrirecon {

Curves relaxation_curves(Relaxation relaxation, std::span<const double> times_ms) {
  constexpr int steps = 60;
  const double longest_ms = std::ranges::max(times_ms);
  Curves curves{std::ssize(times_ms), {}};
  // A sequence is made for tissue whose time lies within a wide range around its own length.
  for (int step = 0; step <= steps; ++step) {
    const double time_ms = longest_ms / 25 * std::pow(100.0, static_cast<double>(step) / steps);
    for (const double recovered : relaxation == Relaxation::decay ? std::vector{0.0} : std::vector{0.15, 0.35, 0.55}) {
      for (const double at_ms : times_ms)
        curves.values.push_back({static_cast<float>(std::exp(-at_ms / time_ms) - recovered), 0});
    }
  }
  return curves;
}

float image_noise(const Batch& batch, FourierPlanner& planner) {
  const auto transforms = planner.plan(batch.frames);
  // An estimate holds some signal, and the least of it in the weakest contrast.
  double least = INFINITY;
  for (std::size_t f = 0; f < batch.frames.size(); ++f) {
    const Frame& frame = batch.frames[f];
    const std::vector<float>& w = transforms[f]->weights();
    const double variance = noise_variance_of(batch, frame);
    const double acceleration = covered_fraction(*frame.sampling) / std::accumulate(w.begin(), w.end(), 0.0);
    // Skipped lines raise the noise. The gaps between spokes only lose detail.
    const double gain = frame.sampling->cartesian() != nullptr ? acceleration * acceleration : 1;
    least = std::min(least, variance / 2 * std::inner_product(w.begin(), w.end(), w.begin(), 0.0) * gain);
  }
  return static_cast<float>(std::sqrt(least));
}

Footprint relaxation_footprint(Index size, Index samples) {
  return MomentLog::footprint(size, samples) + held<float>(samples + 4 * size) + work(100, samples * size);
}

Buffer<float> fit_relaxation(Device& device, Relaxation relaxation, std::span<const double> times_ms, float noise,
                             const Buffer<Complex>& images, float artefacts) {
  const Index samples = std::ssize(times_ms);
  const Index size = images.size() / samples;
  MomentLog log(device, size, samples);
  log.add(images.data());
  double tissue = 0;
  for (const vector::Moments& moments : log.take())
    tissue = std::max(tissue, moments.second > 0 ? std::sqrt(moments.fourth / moments.second) : 0);
  const auto gain = static_cast<float>(tissue > 0 ? 1 / tissue : 1);

  const std::set<double> sorted(times_ms.begin(), times_ms.end());
  const double first = *sorted.begin();
  const double span = *sorted.rbegin() - first;
  std::vector<float> scaled;
  for (const double time : times_ms) scaled.push_back(static_cast<float>((time - first) / span));
  const auto times = to_device(device, scaled);
  const double shortest_ms = std::max(first, *std::next(sorted.begin()) - first) / 5;
  const double longest_ms = std::max(1e4, 5 * *sorted.rbegin());
  const float faintest = std::max(5 * noise * gain, artefacts);

  Buffer<float> maps(device, 4 * size);
  const auto fit = [&]<class Model>(const Model& model) {
    for_each(device, size, 1,
             relaxometry::Fit<Model>{model, images.data(), size, gain, times.data(), static_cast<int>(samples),
                                     static_cast<float>(first / span), static_cast<float>(span),
                                     static_cast<float>(span / longest_ms), static_cast<float>(span / shortest_ms),
                                     faintest * faintest, maps.data()});
  };
  // Noise that is too faint to matter would only underflow.
  const float level = noise * gain > 1e-9F ? noise * gain : 0;
  relaxation == Relaxation::decay ? fit(relaxometry::Decay{level})
                                  : fit(relaxometry::Recovery{level, relaxation == Relaxation::look_locker});
  device.wait();
  return maps;
}

}  // namespace mrirecon
