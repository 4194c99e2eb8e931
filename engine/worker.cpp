#include "engine/worker.hpp"

#include <algorithm>

#include "engine/deliver.hpp"
#include "engine/exhibits.hpp"

namespace mrirecon {
namespace {

Assembler::Settings reading_of(const Job& job, const SideInputs& inputs) {
  const Grouping grouping = job.method.needs.grouping;
  // A frame that can borrow from others what it lacks is not checked for gaps in k-space.
  const bool stands_alone = grouping == Grouping::none || grouping == Grouping::contrasts;
  return {inputs.noise,
          job.noise_dwell_us,
          !job.field_maps.empty(),
          stands_alone,
          grouping != Grouping::in_order && !job.layout.pools_contrasts,
          job.method.needs.fits_data,
          job.profile_maps};
}

}  // namespace

Worker::Worker(ScanSource& source, const Job& job, const SideInputs& inputs, std::function<Allotment()> allot,
               Journal& journal, const Sink& sink)
    : assembler(source, job.layout, reading_of(job, inputs), journal),
      job_(job),
      inputs_(inputs),
      allot_(std::move(allot)),
      journal_(journal),
      sink_(sink) {
  for (const BatchPlan& plan : job.batches) images_ += std::ssize(plan.images);
}

Worker::ReadBatch Worker::read(const BatchPlan& plan, KeptCalibrations& kept) {
  // The calibration is taken out while it is in use, so that one which fails halfway is not kept.
  const auto provenance = KeptCalibrations::Provenance::of(job_, plan);
  std::optional<KeptCalibrations::Entry> entry = kept.take(job_.layout.slices[plan.slice].counter);
  if (!entry || entry->provenance != provenance)
    entry = {provenance, Calibrator::make(job_.calibration, job_.layout, plan.slice, job_.field_maps)};
  Batch batch = journal_.timed("read", [&] { return entry->calibrator->read(assembler, plan, inputs_); });
  return {plan, std::move(*entry), std::move(batch)};
}

void Worker::finish(ReadBatch read, KeptCalibrations& kept) {
  if (!context_) journal_.timed("open_device", [&] { open(); });
  in_hand_ = std::ssize(read.plan.images);
  read.entry.calibrator->calibrate(
      assembler, read.plan, std::move(read.batch), *context_, [&] { fit_sets(2); },
      std::bind_front(&Worker::solve, this));
  kept.put(job_.layout.slices[read.plan.slice].counter, std::move(read.entry));
}

void Worker::open() {
  allotment_.emplace(allot_());
  Device& device = allotment_->device;
  context_.emplace(Context{device, journal_,
                           allotment_->planner != nullptr ? *allotment_->planner : planner_.emplace(device),
                           std::bind_front(&Worker::report, this)});
  configure();
}

void Worker::configure() {
  FourierSettings settings = job_.method.needs.fourier;
  settings.channels_at_once = allotment_->fit.channels_at_once;
  context_->planner.configure(settings);
}

void Worker::fit_sets(Index sets) {
  Allotment& given = *allotment_;
  if (given.fit.map_sets >= sets) return;
  given.fit = fit_memory(job_, given.device, given.budget_bytes, Reading::as_planned, sets);
  if (given.fit.bytes > given.budget_bytes)
    throw Error("{}", describe_shortage(job_, given.fit, !given.device.is_cpu(), given.budget_bytes));
  if (given.on_refit) given.on_refit(given.fit);
  configure();
}

void Worker::solve(Batch frames, const Calibration& known) {
  fit_sets(known.maps.sets);
  if (frames.slice == job_.exhibited_slice && !journal_.exhibits) {
    const std::optional<Whitening>& whitening = assembler.whitening();
    journal_.exhibits = std::make_shared<Exhibits>(collect_exhibits(
        frames, known, whitening ? &whitening->mixer : nullptr, job_.layout.grid.image, context_->device));
  }
  const Index count = std::ssize(frames.frames);
  for (Index first = 0; first < count; first += in_hand_) {
    in_hand_ = std::min(allotment_->fit.images_at_once, count - first);
    const Batch batch = frames.take(first, in_hand_);
    std::vector<Images> made = job_.method.plan({batch, known, *context_}).run();
    for (Index series = 0; series < std::ssize(made); ++series)
      journal_.timed("deliver", [&] { deliver(job_, batch, series, std::move(made[series]), sink_); });
    done_ += in_hand_;
    report(0);
  }
}

void Worker::report(double fraction) {
  reached_ = std::max(
      reached_, (static_cast<double>(done_) + fraction * static_cast<double>(in_hand_)) / static_cast<double>(images_));
  if (sink_.on_progress) sink_.on_progress(reached_);
}

}  // namespace mrirecon
