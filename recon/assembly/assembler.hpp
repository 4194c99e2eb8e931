#pragma once

#include "recon/assembly/epi_lines.hpp"
#include "recon/assembly/batch_plan.hpp"
#include "recon/assembly/whitening.hpp"
#include "recon/assembly/batch.hpp"
#include "recon/scan/side_inputs.hpp"

namespace mrirecon {

/// Reads the readouts of one batch at a time, so that a long series never has to fit in memory.
class Assembler {
 public:
  /// All that the arguments refer to must outlive the assembler, and it must outlive its units.
  Assembler(ScanSource& source, const ScanLayout& layout, const SideInputs& inputs, const Options& options,
            Journal& journal);

  Batch assemble(const BatchPlan& plan, bool with_calibration);

 private:
  Frame gather(const Readouts& readouts);
  void place_images(const Slice& slice, Batch& batch);
  [[nodiscard]] Shape slice_of_maps() const;
  void supply_maps(Batch& batch) const;

  ScanSource& source_;
  const ScanLayout& layout_;
  const Volumes* coil_maps_;
  PlacedImage anatomy_;
  PlacedImage field_map_;
  float to_hertz_;
  Index channels_;
  /// Whether no frame can borrow from another what it lacks.
  bool frames_stand_alone_;
  Journal& journal_;
  std::unique_ptr<Device> host_ = open_cpu();
  std::optional<Whitening> whitening_;
  std::optional<EpiLines> epi_;
};

}  // namespace mrirecon
