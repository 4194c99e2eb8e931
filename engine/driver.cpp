#include "engine/driver.hpp"

#include <algorithm>

#include "engine/field_reading.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {
namespace {

/// A grid that misses the centre of k-space leaves a phase that rises across the image.
void remove_k_offset(std::span<Complex> images, const Shape& matrix, const Vector& offset) {
  for (Index i = 0; offset != Vector{} && i < std::ssize(images); ++i) {
    const Shape voxel = position_in(matrix, i % voxels(matrix));
    const Shape x{voxel.x - matrix.x / 2, voxel.y - matrix.y / 2, voxel.z - matrix.z / 2};
    images[i] =
        images[i] * phasor(dot(offset, {static_cast<double>(x.x), static_cast<double>(x.y), static_cast<double>(x.z)}));
  }
}

class Driver {
 public:
  Driver(ScanSource& source, const Job& job, const SideInputs& inputs, const std::function<Allotment()>& allot,
         Journal& journal, const Sink& sink)
      : job_(job),
        inputs_(inputs),
        allot_(allot),
        journal_(journal),
        sink_(sink),
        assembler_(source, job.layout,
                   {inputs.noise, job.noise_dwell_us, !job.field_maps.empty(),
                    looks_for_gaps(job.method.needs.grouping), job.method.needs.grouping != Grouping::in_order},
                   journal) {
    for (const BatchPlan& plan : job.batches) images_ += std::ssize(plan.images);
  }

  void run(KeptCalibrations& kept) {
    report(0);
    for (const BatchPlan& plan : job_.batches) {
      // The calibration is taken out while it is in use, so that one which fails halfway is not kept.
      const std::uint16_t slice = job_.layout.slices[plan.slice].counter;
      const auto basis = KeptCalibrations::Basis::of(job_, plan);
      std::optional<KeptCalibrations::Entry> entry = kept.take(slice);
      if (!entry || entry->basis != basis) {
        entry = {basis, std::make_unique<Calibrator>(job_.calibration,
                                                     job_.field_maps.empty() ? nullptr : job_.field_maps[plan.slice])};
      }
      Batch batch = journal_.timed("read", [&] { return entry->calibrator->read(assembler_, plan, inputs_); });
      if (!context_) journal_.timed("open_device", [&] { open(); });
      in_hand_ = std::ssize(plan.images);
      entry->calibrator->calibrate(
          assembler_, plan, std::move(batch), *context_, [&] { fit_sets(2); }, std::bind_front(&Driver::solve, this));
      kept.put(slice, std::move(*entry));
    }
  }

 private:
  /// A frame that can borrow from others what it lacks is not checked for gaps in k-space.
  static bool looks_for_gaps(Grouping grouping) {
    return grouping == Grouping::none || grouping == Grouping::contrasts;
  }

  void open() {
    allotment_.emplace(allot_());
    Device& device = allotment_->device;
    context_.emplace(Context{device, journal_,
                             allotment_->planner != nullptr ? *allotment_->planner : planner_.emplace(device),
                             std::bind_front(&Driver::report, this)});
    configure();
  }

  void configure() {
    FourierSettings settings = job_.method.needs.fourier;
    settings.channels_at_once = allotment_->fit.channels_at_once;
    context_->planner.configure(settings);
  }

  void fit_sets(Index sets) {
    Allotment& given = *allotment_;
    if (given.fit.map_sets >= sets) return;
    given.fit = fit_memory(job_, given.device, given.budget_bytes, Reading::as_planned, sets);
    if (given.fit.bytes > given.budget_bytes)
      throw Error("{}", describe_shortage(job_, given.fit, !given.device.is_cpu(), given.budget_bytes));
    if (given.on_refit) given.on_refit(given.fit);
    configure();
  }

  void solve(Batch frames, const Calibration& known) {
    fit_sets(known.maps.sets);
    const Index count = std::ssize(frames.frames);
    for (Index first = 0; first < count; first += in_hand_) {
      in_hand_ = std::min(allotment_->fit.images_at_once, count - first);
      const Batch batch = frames.take(first, in_hand_);
      std::vector<Images> made = job_.method.plan({batch, known, *context_}).run();
      for (Index series = 0; series < std::ssize(made); ++series)
        journal_.timed("deliver", [&] { deliver(batch, series, std::move(made[series])); });
      done_ += in_hand_;
      report(0);
    }
  }

  void deliver(const Batch& batch, Index number, Images solved) const {
    const Shape& matrix = job_.layout.grid.image;
    std::vector<Complex>& images = solved.values;
    if (batch.shape != matrix) images = resize_about_centre(images, batch.shape, matrix);
    for_each(*open_cpu(), std::ssize(images), 1, vector::Scale{images.data(), solved.scale});
    if (!all_finite(images))
      throw Error("an image of slice {} came out not finite; check the scale of the samples and coil maps",
                  batch.slice);
    const Series& series = job_.series()[number];
    if (series.values == Values::complex) remove_k_offset(images, matrix, job_.layout.k_offset);
    for (Index i = 0; i < std::ssize(images) / voxels(matrix); ++i) {
      const FrameKey key = series.fits_contrasts ? batch.labels[i].key.but_contrast() : batch.labels[i].key;
      sink_.on_image(number, batch.slice, std::ranges::lower_bound(series.frames, key) - series.frames.begin(),
                     std::span(images).subspan(i * voxels(matrix), voxels(matrix)));
    }
  }

  /// `fraction` is that of the images in hand.
  void report(double fraction) {
    reached_ = std::max(reached_, (static_cast<double>(done_) + fraction * static_cast<double>(in_hand_)) /
                                      static_cast<double>(images_));
    if (sink_.on_progress) sink_.on_progress(reached_);
  }

  const Job& job_;
  const SideInputs& inputs_;
  const std::function<Allotment()>& allot_;
  Journal& journal_;
  const Sink& sink_;
  Assembler assembler_;
  std::optional<Allotment> allotment_;
  std::optional<FourierPlanner> planner_;
  std::optional<Context> context_;
  Index images_ = 0;
  Index done_ = 0;
  Index in_hand_ = 0;
  double reached_ = 0;
};

}  // namespace

void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs, const std::function<Allotment()>& allot,
                 Journal& journal, const Sink& sink, KeptCalibrations* kept) {
  std::optional<Allotment> allotment;
  const std::function<Allotment()> allot_once = [&] { return allotment ? *allotment : allotment.emplace(allot()); };
  const auto run = [&](const Job& each, Journal& notes, const Sink& to, KeptCalibrations* calibrations) {
    KeptCalibrations for_this_job;
    Driver(source, each, inputs, allot_once, notes, to).run(calibrations != nullptr ? *calibrations : for_this_job);
  };
  const std::size_t earlier = journal.solves.size();
  run(job, journal, sink, kept);
  const Sink nowhere{[](Index /*series*/, Index /*slice*/, Index /*frame*/, std::span<const Complex> /*image*/) {},
                     [&](double /*done*/) { sink.on_progress ? sink.on_progress(1) : void(); }};
  const auto run_trial = [&](const Job& trial, Journal& notes) { run(trial, notes, nowhere, nullptr); };
  if (job.field_maps.empty()) return;
  journal.timed("check",
                [&] { test_field_readings(job, std::span(journal.solves).subspan(earlier), run_trial, journal); });
}

void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs, Device& device, Journal& journal,
                 const Sink& sink) {
  const auto budget_bytes = static_cast<double>(device.available_bytes());
  const Fit fit = fit_memory(job, device, budget_bytes);
  if (fit.bytes > budget_bytes) throw Error("{}", describe_shortage(job, fit, !device.is_cpu(), budget_bytes));
  reconstruct(
      source, job, inputs,
      [&] {
        return Allotment{device, budget_bytes, fit};
      },
      journal, sink);
}

}  // namespace mrirecon
