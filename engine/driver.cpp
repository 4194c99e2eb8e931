#include "engine/driver.hpp"

#include "engine/field_reading.hpp"
#include "engine/worker.hpp"
#include "engine/workers.hpp"

namespace mrirecon {

void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs, const std::function<Allotment()>& allot,
                 Journal& journal, const Sink& sink, KeptCalibrations* kept) {
  std::optional<Allotment> allotment;
  const std::function<Allotment()> allot_once = [&] { return allotment ? *allotment : allotment.emplace(allot()); };
  const auto run = [&](const Job& each, Journal& notes, const Sink& to, KeptCalibrations* calibrations) {
    if (each.workers > 1) return run_side_by_side(source, each, inputs, allot_once, notes, to);
    KeptCalibrations for_this_job;
    Worker worker(source, each, inputs, allot_once, notes, to);
    worker.report(0);
    for (const BatchPlan& plan : each.batches) worker.run(plan, calibrations != nullptr ? *calibrations : for_this_job);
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
