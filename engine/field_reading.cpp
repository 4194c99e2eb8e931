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
  if (!couples(job.method.needs.grouping)) job.batches.front().images = {key};
  std::vector<float> hertz = *job.field_maps[image.slice];
  for (float& value : hertz) value *= factor;
  job.field_maps[image.slice] = std::make_shared<std::vector<float>>(std::move(hertz));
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

  const auto in_radians = static_cast<float>(1 / two_pi);
  const double as_given = std::pow(worst.misfit, 2);
  double least = std::min(as_given - 0.2 * std::pow(worst.excess_misfit, 2), 0.9 * as_given);
  float best = 1;
  for (const float factor : {-1.0F, in_radians, -in_radians}) {
    if ((factor < 0 && !doubts.sign) || (factor != -1 && !doubts.units)) continue;
    Journal notes;
    solve(trial_of(job, worst, factor), notes);
    const double misfit = std::pow(std::ranges::find(notes.solves, worst.frame, &SolveRecord::frame)->misfit, 2);
    if (misfit < least) best = factor;
    least = std::min(least, misfit);
  }
  if (best == 1) return;

  const int sign = job.layout.conjugate == (job.layout.field_factor > 0) ? 1 : -1;
  const bool is_rescaled = best != -1;
  throw Error(
      "the data fit better if the field map {}{}{}: {:.1f}% is then left unexplained, against {:.1f}%; give{}{}, or "
      "--field-units hz --field-sign {} to keep it as it is",
      is_rescaled ? "is in rad/s" : "", is_rescaled && best < 0 ? " and " : "", best < 0 ? "has the opposite sign" : "",
      100 * std::sqrt(least), 100 * worst.misfit, is_rescaled ? " --field-units rad/s" : "",
      best < 0 ? fmt::format(" --field-sign {}", -sign) : "", sign);
}

}  // namespace mrirecon
