#include <algorithm>
#include <mutex>

#include "pipelines/pipeline.hpp"
#include "recon/checks/relaxation_maps.hpp"
#include "recon/fitting/fingerprints.hpp"
#include "recon/fitting/relaxation.hpp"
#include "recon/imaging/contrasts.hpp"
#include "recon/imaging/subspace.hpp"

namespace mrirecon {
namespace {

/// A coarse grid gives the basis before there is a device, and a fine one the match.
constexpr Index coarse_steps = 16;
constexpr Index fine_steps = 48;

Fisp sequence_of(const Request& request) {
  const ScanHeader& header = request.source.header;
  const Index contrasts = count_contrasts(request.layout);
  Fisp sequence{request.inputs.schedule ? *request.inputs.schedule : header.schedule, header.echo_times_ms, {}};
  Schedule& schedule = sequence.schedule;
  if (schedule.flip_degrees.empty())
    throw Error("the mrf pipeline needs --schedule or --dictionary, since the scan lists no flip angles");
  if (std::ssize(schedule.flip_degrees) < contrasts)
    throw Error("the scan has {} contrasts, and the schedule only {} pulses", contrasts, schedule.flip_degrees.size());
  if (request.inputs.schedule && std::ssize(schedule.flip_degrees) > contrasts) {
    throw Error("the schedule has {} pulses and the scan {} contrasts; list one pulse for each, without the inversion",
                schedule.flip_degrees.size(), contrasts);
  }
  if (schedule.repetition_times_ms.size() == 1)
    schedule.repetition_times_ms.resize(contrasts, schedule.repetition_times_ms[0]);
  std::vector<double>& echoes_ms = sequence.echo_times_ms;
  if (echoes_ms.size() == 1) echoes_ms.resize(contrasts, echoes_ms[0]);
  if (std::ssize(echoes_ms) < contrasts)
    throw Error("the mrf pipeline needs one TE, or one for each contrast; give --te");
  if (std::ssize(schedule.repetition_times_ms) < contrasts) throw Error("the scan lists too few TRs; give --schedule");
  echoes_ms.resize(contrasts);
  for (Index t = 0; t < contrasts; ++t) {
    // A pulse without a readout has no echo.
    if (std::isnan(echoes_ms[t])) echoes_ms[t] = 0;
    if (!(echoes_ms[t] >= 0 && echoes_ms[t] < schedule.repetition_times_ms[t]) ||
        !(std::abs(schedule.flip_degrees[t]) <= 180))
      throw Error("pulse {} of the schedule needs a flip angle up to 180 degrees, and a TR in ms that exceeds its TE",
                  t);
  }
  const auto is_small = [](double degrees) { return std::abs(degrees) < 3.2; };
  if (std::ranges::all_of(schedule.flip_degrees, is_small))
    throw Error("the schedule's flip angles are all under 3.2, which looks like radians; give them in degrees");
  if (std::ranges::min(schedule.repetition_times_ms) > 1000)
    throw Error("the schedule's TRs all exceed 1000, which looks like microseconds; give them in ms");
  if (!header.inversion_times_ms.empty() && header.inversion_times_ms[0] >= 0) {
    sequence.inversion_ms = header.inversion_times_ms[0];
  } else if (!request.layout.has_stated_times) {
    throw Error("the mrf pipeline needs the time from the inversion to the first pulse; give --ti");
  }
  return sequence;
}

/// The user's dictionary, or one that the first slice simulates for all.
class Fingerprints {
 public:
  explicit Fingerprints(const Request& request) : dictionary_(request.inputs.dictionary) {
    if (dictionary_ && request.inputs.schedule) throw Error("give one of --schedule and --dictionary");
    if (dictionary_ && dictionary_->signals.frames != count_contrasts(request.layout))
      throw Error("the scan has {} contrasts, and the dictionary {} frames", count_contrasts(request.layout),
                  dictionary_->signals.frames);
    if (!dictionary_) sequence_ = sequence_of(request);
    const Curves signals = dictionary_ ? possible_signals(*dictionary_)
                                       : possible_signals(simulate_dictionary(*open_cpu(), sequence_, coarse_steps));
    if (std::ranges::all_of(signals.values, [](Complex value) { return power(value) == 0; }))
      throw Error("the dictionary has no entry with signal whose T2 is at most its T1");
    basis = principal_curves(signals, basis_size(request, {4, 8, 0.03}));
    entries = dictionary_ ? dictionary_->signals.count() : fine_steps * fine_steps;
  }

  const Dictionary& dictionary(Device& device) {
    const std::lock_guard lock(mutex_);
    if (!dictionary_) dictionary_ = std::make_shared<Dictionary>(simulate_dictionary(device, sequence_, fine_steps));
    return *dictionary_;
  }

  Curves basis;
  Index entries;

 private:
  Fisp sequence_;
  std::mutex mutex_;
  std::shared_ptr<const Dictionary> dictionary_;
};

Method mrf(const Request& request) {
  const auto prints = std::make_shared<Fingerprints>(request);
  const Subspace space(request, prints->basis, "llr");
  const auto plan = [=](const Task& task) {
    const Imaging imaging = space.plan(task);
    const Index size = task.batch.frame_voxels();
    const auto run = [=, &batch = task.batch, &context = task.context] {
      Device& device = context.device;
      const Buffer<Complex> images = space.given_coefficients(device, imaging.run(batch.frames, context));
      const Dictionary& dictionary = *context.timed("dictionary", [&] { return &prints->dictionary(device); });
      const std::vector<float> maps = context.timed("fit", [&] {
        const float noise = image_noise(batch, context.planner) *
                            std::sqrt(static_cast<float>(prints->basis.frames * space.coefficients()));
        return match_fingerprints(device, dictionary, prints->basis, images, noise).to_host();
      });
      check_fingerprint_maps(batch, maps, context.journal);
      std::vector<Images> made;
      for (const float scale : {1.0F, 1.0F, batch.image_scale, 1.0F})
        made.push_back(real_images(std::span(maps).subspan(made.size() * size, size), scale));
      return made;
    };
    const auto footprint = [=] {
      return imaging.footprint() + held<Complex>(space.coefficients() * size).released() +
             matching_footprint(prints->entries, prints->basis, size) + on_host<Complex>(6 * size);
    };
    return Work{footprint, run};
  };
  Needs needs = space.needs;
  needs.options.insert({"schedule", "dictionary", "coefficients"});
  return {needs,
          map_series(request, {{"", "T1, ms", Values::real, "ms"},
                               {"t2", "T2, ms", Values::real, "ms"},
                               {"m0", "M0"},
                               {"residual", "share that the match leaves", Values::real, "1"}}),
          plan};
}

}  // namespace

Pipeline mrf_pipeline() {
  return {.name = "mrf",
          .summary = "T1, T2 and M0 by fingerprinting, from --schedule or --dictionary",
          .method = mrf,
          .fits = ContrastKind::any};
}

}  // namespace mrirecon
