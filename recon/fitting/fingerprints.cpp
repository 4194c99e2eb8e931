#include "recon/fitting/fingerprints.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/moments.hpp"
#include "recon/fitting/fingerprint_bodies.hpp"

namespace mrirecon {

Dictionary simulate_dictionary(Device& device, const Fisp& sequence, Index steps) {
  std::vector<fingerprint::Pulse> pulses;
  for (std::size_t t = 0; t < sequence.echo_times_ms.size(); ++t) {
    const Complex turn = phasor(sequence.schedule.flip_degrees[t] / 360);
    pulses.push_back({turn.re, turn.im, static_cast<float>(sequence.echo_times_ms[t]),
                      static_cast<float>(sequence.schedule.repetition_times_ms[t])});
  }
  Dictionary made{{std::ssize(pulses), {}}, steps, {}, {}};
  const auto between = [steps](double low, double high, Index step) {
    return static_cast<float>(low * std::pow(high / low, static_cast<double>(step) / static_cast<double>(steps - 1)));
  };
  for (Index entry = 0; entry < steps * steps; ++entry) {
    made.t1_ms.push_back(between(50, 5000, entry % steps));
    made.t2_ms.push_back(between(5, 3000, entry / steps));
  }
  const Buffer<fingerprint::Pulse> on_device = to_device(device, pulses);
  const Buffer<float> t1_ms = to_device(device, made.t1_ms);
  const Buffer<float> t2_ms = to_device(device, made.t2_ms);
  Buffer<Complex> signals(device, steps * steps * std::ssize(pulses));
  const fingerprint::Simulate body{on_device.data(),
                                   static_cast<int>(pulses.size()),
                                   static_cast<float>(sequence.inversion_ms.value_or(-1)),
                                   t1_ms.data(),
                                   t2_ms.data(),
                                   signals.data()};
  if (device.is_cpu()) {
    // Few entries take long each, which `for_each` would leave to one thread.
#pragma omp parallel for
    for (Index entry = 0; entry < steps * steps; ++entry) body(Site{entry, 0, 0, 0, entry, entry});
  } else {
    for_each(device, steps * steps, 1, body);
  }
  made.signals.values = signals.to_host();
  return made;
}

Curves possible_signals(const Dictionary& dictionary) {
  const Index frames = dictionary.signals.frames;
  Curves kept{frames, {}};
  for (Index entry = 0; entry < dictionary.signals.count(); ++entry) {
    const auto first = dictionary.signals.values.begin() + entry * frames;
    if (dictionary.t2_ms[entry] <= dictionary.t1_ms[entry])
      kept.values.insert(kept.values.end(), first, first + frames);
  }
  return kept;
}

Buffer<float> match_fingerprints(Device& device, const Dictionary& dictionary, const Curves& basis,
                                 const Buffer<Complex>& images, float noise) {
  const Index count = basis.count();
  const Index size = images.size() / count;
  const Index columns = dictionary.columns;
  const Index rows = dictionary.signals.count() / columns;
  const std::vector<Complex> entries = coefficients_in(basis, dictionary.signals);
  // The refinement makes up for a search of some 24 entries along each axis of a grid.
  const auto is_searched = [&](Index place, Index extent) { return rows == 1 || place % ceil_div(extent, 24) == 0; };
  std::vector<float> logarithms;
  std::vector<int> searched;
  std::vector<Complex> normalised;
  for (Index entry = 0; entry < rows * columns; ++entry) {
    logarithms.insert(logarithms.end(), {std::log(dictionary.t1_ms[entry]), std::log(dictionary.t2_ms[entry])});
    const auto own = std::span(entries).subspan(entry * count, count);
    float squares = 0;
    for (const Complex value : own) squares += power(value);
    if (!is_searched(entry % columns, columns) || !is_searched(entry / columns, rows) ||
        dictionary.t2_ms[entry] > dictionary.t1_ms[entry] || !std::isnormal(squares))
      continue;
    searched.push_back(static_cast<int>(entry));
    for (const Complex value : own) normalised.push_back(value * (1 / std::sqrt(squares)));
  }

  MomentLog log(device, size, 1);
  log.add(images.data());
  const vector::Moments moments = log.take().front();
  const double tissue_power = moments.second > 0 ? moments.fourth / moments.second : 0;
  const Buffer<Complex> device_entries = to_device(device, entries);
  const Buffer<float> device_logarithms = to_device(device, logarithms);
  const Buffer<int> device_searched = to_device(device, searched);
  const Buffer<Complex> device_normalised = to_device(device, normalised);
  Buffer<float> maps(device, 4 * size);
  for_each(device, size, 1,
           fingerprint::Match{device_entries.data(), device_logarithms.data(), static_cast<int>(columns),
                              static_cast<int>(rows), static_cast<int>(count), device_searched.data(),
                              device_normalised.data(), static_cast<int>(searched.size()), images.data(), size,
                              std::max(9 * noise * noise, static_cast<float>(0.0025 * tissue_power)), 2 * noise * noise,
                              maps.data()});
  device.wait();
  return maps;
}

Footprint matching_footprint(Index entries, const Curves& basis, Index size) {
  return (held<Complex>(entries * (basis.frames + 1)) + work(30, entries * basis.frames)).released() +
         on_host<Complex>(entries * basis.frames) + held<Complex>(2 * entries * (basis.count() + 1)) +
         MomentLog::footprint(size, 1) + held<float>(4 * size) + work(500, basis.count() * size);
}

}  // namespace mrirecon
