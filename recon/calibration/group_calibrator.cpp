#include "recon/calibration/group_calibrator.hpp"

#include <algorithm>

#include "recon/assembly/aliases.hpp"
#include "recon/calibration/blips.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {

GroupCalibrator::GroupCalibrator(const Settings& settings, std::span<const FieldMap> fields)
    : settings_(settings), has_field_(fields.front() != nullptr) {
  for (const FieldMap& field : fields) slices_.push_back(std::make_unique<SliceCalibrator>(settings, field));
}

void GroupCalibrator::displace(std::span<Frame> references, const Sampling& imaged) {
  const std::optional<std::vector<double>> shifts = slice_shifts(imaged, known_.phases);
  const auto fraction = [](double shift) { return std::remainder(shift, 1); };
  if (!shifts || std::ranges::all_of(*shifts, [&](double shift) { return std::abs(fraction(shift)) < 1e-4; })) return;
  for (Index slice = 0; slice < std::ssize(slices_); ++slice) {
    const double displacement = fraction((*shifts)[slice]) / static_cast<double>(imaged.shape.y);
    known_.phases.displacements.push_back(displacement);
    Frame& reference = references[slice];
    const Index lines = reference.size() / imaged.shape.x;
    for (Index row = 0; row < reference.channels * lines; ++row) {
      const Complex turn = phasor(-displacement * static_cast<double>(reference.sampling->ky(row % lines)));
      for (Complex& sample : std::span(reference.samples.data() + row * imaged.shape.x, imaged.shape.x))
        sample = sample * turn;
    }
  }
}

void GroupCalibrator::read_references(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs) {
  const ScanSource& source = assembler.source;
  const ScanLayout& layout = assembler.layout;
  const CalibrationPlan& calibration = *plan.calibration;
  whitening_ = assembler.whitening();
  if (whitening_) mixer_ = whitening_->mixer;
  const Frame collapsed = assembler.assemble_frame(calibration.collapsed, [&](const Frame& sum) {
    if (!settings_.compression.may_apply(layout.roles.channels)) return mixer();
    if (auto principal = principal_channels(sum, layout.conjugate, mixer(), settings_.compression, assembler.journal))
      mixer_ = std::move(principal);
    return mixer();
  });
  std::vector<Frame> references = assembler.assemble_references(calibration.references, mixer());

  const auto fit = [&](const Frame& sum, const Readouts& lines) {
    SlicePhases phases = assembler.journal.timed("blips", [&] {
      return fit_blips(sum, references, describe_blips(source, layout, plan.slice, lines), assembler.journal);
    });
    phases.ghosts = assembler.slice_ghosts(calibration.references);
    return phases;
  };
  known_.phases = fit(collapsed, calibration.collapsed);
  if (has_field_ && layout.epi && has_opposite_blips(source, split_into_shots(source, calibration.collapsed))) {
    const bool first_descends = collapsed.sampling->descends;
    const Readouts others = lines_running(source, calibration.collapsed, first_descends);
    SlicePhases theirs = fit(assembler.assemble_frame(others, [&](const Frame& /*sum*/) { return mixer(); }), others);
    if (first_descends) std::swap(theirs, known_.phases);
    known_.descending_phases = std::move(theirs);
  }
  if (settings_.needs.unfolds_slices && !has_field_ && !settings_.has_maps) displace(references, *collapsed.sampling);

  const std::vector<Index> places = layout.group_of(plan.slice);
  std::vector<float> gains;
  for (std::size_t m = 0; m < slices_.size(); ++m) {
    slices_[m]->take_reference(assembler, places[m], std::move(references[m]), mixer(), inputs);
    gains.push_back(slices_[m]->gain_of_maps());
  }
  // The slices add up, so their supplied maps must keep their relative size.
  std::ranges::sort(gains);
  for (const auto& slice : slices_) slice->gain_of_maps() = gains[gains.size() / 2];
}

Batch GroupCalibrator::read(Assembler& assembler, const BatchPlan& plan, const SideInputs& inputs) {
  if (known_.phases.blips.empty()) read_references(assembler, plan, inputs);
  Batch batch = assembler.assemble(plan, whitening_, [&](const Frame& /*first*/) { return mixer(); });
  batch.image_scale *= slices_.front()->gain_of_maps();
  return batch;
}

void GroupCalibrator::join_maps(Device& device, Index size) {
  const CoilMaps& first = known_.slices.front()->maps;
  const Index count = std::ssize(slices_);
  known_.maps.origin = first.origin;
  if (first.sensitivities.size() > 0) known_.maps.sensitivities = {device, count * first.sensitivities.size()};
  if (first.background.size() > 0) known_.maps.background = {device, count * size};
  for (Index slice = 0; slice < count; ++slice) {
    const CoilMaps& own = known_.slices[slice]->maps;
    for (Index channel = 0; channel < own.sensitivities.size() / size; ++channel) {
      device.copy(known_.maps.sensitivities.data() + (channel * count + slice) * size,
                  own.sensitivities.data() + channel * size, size * sizeof(Complex));
    }
    if (own.background.size() > 0)
      device.copy(known_.maps.background.data() + slice * size, own.background.data(), own.background.bytes());
  }
}

void GroupCalibrator::calibrate(Assembler& assembler, const BatchPlan& /*plan*/, Batch batch, Context& context,
                                const std::function<void()>& /*before_second_set*/, const Use& use) {
  const bool is_first = known_.slices.empty();
  known_.slices.clear();
  for (const auto& slice : slices_)
    known_.slices.emplace_back(std::shared_ptr<void>(), &slice->calibration_for(assembler, batch.frames, context));
  known_.field = known_.slices.front()->field;
  if (whitening_) known_.whitening = whitening_->mixer;
  if (is_first) join_maps(context.device, voxels(batch.shape));
  use(std::move(batch), known_);
}

double GroupCalibrator::held_bytes() const {
  auto bytes = static_cast<double>(known_.maps.sensitivities.bytes() + known_.maps.background.bytes());

  for (const auto& slice : slices_) bytes += slice->held_bytes();
  return bytes;
}

}  // namespace mrirecon
