#include "recon/imaging/contrasts.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/imaging/average_images.hpp"
#include "recon/imaging/combination.hpp"
#include "recon/imaging/sense_model.hpp"

namespace mrirecon {
namespace {

void check_times(const ScanLayout& layout, std::span<const double> by_contrast, std::string_view kind, Index least,
                 std::string_view purpose) {
  const bool echoes = kind == "echo";
  const char* option = echoes ? "--te" : "--ti";
  std::set<std::uint16_t> contrasts;
  for (const FrameKey& key : layout.frames) contrasts.insert(key.contrast);
  if (std::ssize(contrasts) < least) {
    throw Error("{} needs at least {} {}, one for each contrast counter, and the scan has {}", purpose, least,
                echoes ? "echoes" : "inversion times", contrasts.size());
  }
  if (by_contrast.size() <= *contrasts.rbegin()) {
    throw Error("the scan has {} contrasts but only {} {} times ({}); give them all with {}", *contrasts.rbegin() + 1,
                by_contrast.size(), kind, echoes ? "TE" : "TI", option);
  }
  for (const Slice& slice : layout.slices) {
    std::map<FrameKey, std::set<double>> times;
    for (const auto& image : slice.images) {
      const double time = by_contrast[image.first.contrast];
      if (time >= 0 && time <= 1e6) {
        times[image.first.but_contrast()].insert(time);
      } else {
        throw Error("an {} time of {} ms cannot be right; give the times with {}", kind, time, option);
      }
    }
    for (const auto& each : times) {
      if (std::ssize(each.second) >= least) continue;
      throw Error("{} needs {} different {} times, and an image of slice {} has {}; if they differ, give them with {}",
                  purpose, least, kind, slice.counter, each.second.size(), option);
    }
  }
}

}  // namespace

std::vector<double> contrast_times(const Request& request, ContrastKind kind, Index least, std::string_view purpose) {
  const bool echoes = kind == ContrastKind::echo;
  const ScanHeader& header = request.source.header;
  const std::vector<double>& times_ms = echoes ? header.echo_times_ms : header.inversion_times_ms;
  check_times(request.layout, times_ms, echoes ? "echo" : "inversion", least, purpose);

  // A header may list more times than were acquired. From the user, they are more likely decimals written with commas.
  const ReadingOptions& reading = request.options.reading;
  const std::size_t given = (echoes ? reading.echo_times_ms : reading.inversion_times_ms).size();
  const std::size_t contrasts = std::ranges::max(request.layout.frames, {}, &FrameKey::contrast).contrast + 1;
  if (given > contrasts) {
    request.journal.warn("surplus times", fmt::format("{} gives {} times for {} contrasts, and only the first are "
                                                      "used; commas part the times, and decimals take a point",
                                                      echoes ? "--te" : "--ti", given, contrasts));
  }
  if (const double longest = std::ranges::max(times_ms); longest < (echoes ? 0.5 : 20)) {
    if (given == 0) {
      throw Error("the header's longest {} is {} ms, which looks like seconds; give the times in ms with {}",
                  echoes ? "TE" : "TI", longest, echoes ? "--te" : "--ti");
    }
    request.journal.warn("time units", fmt::format("the longest time given is {} ms; if that is in seconds, the map "
                                                   "is wrong by a factor of 1000",
                                                   longest));
  }
  return times_ms;
}

ContrastImaging contrast_imaging(const Request& request, FittedPart fitted) {
  Options options = request.options;
  options.keep_phase = fitted == FittedPart::phase;
  // A field is smooth, so the phase of POCS serves it better than one with the ringing of a missing side.
  options.partial_fourier = options.partial_fourier_for(false);
  if (options.solves_again())
    throw Error("--snr-units, --g-factor and --leakage are for images, not for the {} pipeline", request.pipeline);
  if (options.map_sets == 2 || options.combination == Combination::root_sum_of_squares)
    throw Error("the {} pipeline needs the phase, which --map-sets 2 and --combine rss lose", request.pipeline);

  const bool is_sparse = std::ranges::any_of(
      options.regularizers, [](const RegularizerChoice& choice) { return choice.regulariser().is_sparse(); });
  ContrastImaging made;
  if (!request.layout.cartesian || (request.gaps.any && request.channels > 1) || is_sparse || request.has_field ||
      request.has_prior || request.layout.roles.multiband > 1 || request.layout.has_shot_phases()) {
    if (std::ranges::any_of(options.regularizers,
                            [](const auto& choice) { return choice.regulariser().grouping == Grouping::time; }))
      throw Error("--regularizer temporal-tv is for --pipeline cs; llr ties the contrasts of a map together");
    Objective objective = choose_objective(request, request.has_prior ? "smooth" : "l2");
    objective.penalty.is_shared = fitted == FittedPart::brightness;
    made = {needs_of(objective, request),
            [objective, options](const Task& task) { return solve_sense(objective, options, task); }};
  } else {
    warn_of_zero_filling(request.gaps, request.pipeline, request.journal);
    const CoilCombination combination{true, true, options.partial_fourier};
    made = {needs_of(combination, request),
            [combination](const Task& task) { return combine_coil_images(combination, task); }};
  }
  made.plan = [plan = made.plan](const Task& task) { return over_averages(plan(task), task); };
  made.needs.grouping = Grouping::contrasts;
  return made;
}

std::vector<Series> map_series(const Request& request, std::vector<Series> maps) {
  for (Series& map : maps) {
    map.fits_contrasts = true;
    for (const FrameKey& key : request.layout.frames) {
      if (map.frames.empty() || map.frames.back() != key.but_contrast()) map.frames.push_back(key.but_contrast());
    }
  }
  return maps;
}

Images real_images(std::span<const float> values, float scale) {
  Images images{large_vector<Complex>(std::ssize(values)), scale};
#pragma omp parallel for
  for (std::size_t i = 0; i < values.size(); ++i) images.values[i] = {values[i], 0};
  return images;
}

}  // namespace mrirecon
