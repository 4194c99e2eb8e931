#pragma once

#include "engine/job.hpp"

namespace mrirecon::bench {

/// A job of one batch, with one channel or the user's coil maps, whose samples and maps have been read.
class PreparedScan {
 public:
  PreparedScan(ScanSource& source, const Job& job, const SideInputs& inputs, Journal& journal)
      : job_(job),
        journal_(journal),
        assembler_(source, job.layout, {.timed = !job.field_maps.empty()}, journal),
        batch_(assembler_.assemble(job.batches.front(), assembler_.whitening())) {
    const auto& whitening = assembler_.whitening();
    if (inputs.coil_maps != nullptr)
      maps_ = maps_for_slice(*inputs.coil_maps, job.layout, 0, whitening ? &whitening->mixer : nullptr);
    if (inputs.anatomy) anatomy_ = place_on_slice(inputs.anatomy, job.layout, 0, journal);
  }

  [[nodiscard]] const Batch& batch() const { return batch_; }

  /// From the host to the image on the host, planning everything anew.
  void solve(Device& device) {
    journal_.stage_seconds.clear();
    FourierPlanner planner(device, job_.method.needs.fourier);
    Context context{device, journal_, planner};
    Calibration known{maps_.values.empty() ? unit_map(device, batch_.shape)
                                           : supplied_maps(device, maps_, voxels(batch_.shape), nullptr)};
    if (!job_.field_maps.empty()) {
      known.field = std::make_shared<FieldModel>(device, batch_.shape, job_.field_maps.front(), job_.calibration.times,
                                                 planner.settings(), true, journal_);
    }
    known.anatomy.swap(anatomy_);
    job_.method.plan({batch_, known, context}).run();
    known.anatomy.swap(anatomy_);
  }

 private:
  const Job& job_;
  Journal& journal_;
  Assembler assembler_;
  Batch batch_;
  SliceMaps maps_;
  std::optional<std::vector<float>> anatomy_;
};

}  // namespace mrirecon::bench
