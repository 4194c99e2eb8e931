#include "engine/field_reading.hpp"

#include <algorithm>

namespace mrirecon {
namespace {

/// The job of one image, and of those that it is solved with, with its slice's field map times a factor.
Job trial_of(Job job, const SolveRecord& image, float factor) {
  const FrameKey key = job.layout.frames[image.frame];
  std::erase_if(job.batches, [&](const BatchPlan& batch) {
    return batch.slice != image.slice || std::ranges::count(batch.images, key) == 0;
  });
  job.workers = 1;
  if (!couples(job.method.needs.grouping)) job.batches.front().images = {key};
  // Only the first process knows of the trial.
  job.calibration.share = nullptr;
  for (const Index slice : job.layout.group_of(image.slice)) {
    std::vector<float> hertz = *job.field_maps[slice];
    for (float& value : hertz) value *= factor;
    job.field_maps[slice] = std::make_shared<std::vector<float>>(std::move(hertz));
  }
  return job;
}

}  // namespace

void test_field_readings(const Job& job, std::span<const SolveRecord> solves,
                         const std::function<void(const Job&, Journal&)>& solve, Journal& journal) {
  const Job::FieldDoubts& doubts = job.field_doubts;
  if (solves.empty() || (!doubts.sign && !doubts.units)) return;
  const SolveRecord worst = std::ranges::max(solves, {}, &SolveRecord::excess_misfit);
  // The wrong sign left 3% of a small spiral scan unexplained.
  if (worst.excess_misfit < 0.01) return;
  journal.note("field_readings_tested", true);

  const auto misfit_with = [&](double factor) {
    Journal notes;
    solve(trial_of(job, worst, static_cast<float>(factor)), notes);
    return double{std::ranges::find(notes.solves, worst.frame, &SolveRecord::frame)->misfit};
  };
  const double negated = doubts.sign ? misfit_with(-1) : worst.misfit;
  if (doubts.units) {
    const double rescaled = std::min(misfit_with(1 / two_pi), doubts.sign ? misfit_with(-1 / two_pi) : 1.0);
    // A map that is far too weak blurs the image, yet on a real spiral scan left a third less unexplained.
    if (rescaled < 0.5 * std::min<double>(worst.misfit, negated)) {
      throw Error(
          "the data fit better if the field map is in rad/s: {:.1f}% is then left unexplained, against {:.1f}%; give "
          "--field-units rad/s, or --field-units hz to keep it as it is",
          100 * rescaled, 100 * worst.misfit);
    }
  }
  const double gain = std::pow(worst.misfit, 2) - std::pow(negated, 2);
  // The wrong sign can absorb a little of what estimated coil maps leave, so it must remove most of the excess.
  if (gain < std::max({2e-4, 0.5 * std::pow(worst.excess_misfit, 2), 0.1 * std::pow(worst.misfit, 2)})) return;
  const int sign = job.layout.conjugate == (job.layout.field_factor > 0) ? 1 : -1;
  throw Error(
      "the data fit better if the field map has the opposite sign: {:.1f}% is then left unexplained, against {:.1f}%; "
      "give --field-sign {}, or --field-sign {} to keep it as it is",
      100 * negated, 100 * worst.misfit, -sign, sign);
}

}  // namespace mrirecon
