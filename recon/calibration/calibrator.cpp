#include "recon/calibration/calibrator.hpp"

#include "recon/calibration/acs.hpp"
#include "recon/calibration/group_calibrator.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {

using MapOrigin = CoilMaps::Origin;

MapOrigin Calibrator::Settings::map_origin() const {
  if (!needs.coil_maps) return MapOrigin::none;
  return has_maps ? MapOrigin::supplied : compression.channels == 1 ? MapOrigin::single_channel : MapOrigin::estimated;
}

bool Calibrator::Settings::reads_acs(Index stored_channels) const {
  return map_origin() == MapOrigin::estimated || needs.block_of != nullptr || compression.may_apply(stored_channels);
}

std::unique_ptr<Calibrator> Calibrator::make(const Settings& settings, const ScanLayout& layout, Index slice,
                                             std::span<const FieldMap> fields) {
  std::vector<FieldMap> own;
  for (const Index member : layout.group_of(slice)) own.push_back(fields.empty() ? nullptr : fields[member]);
  if (own.size() > 1) return std::make_unique<GroupCalibrator>(settings, own);
  return std::make_unique<SliceCalibrator>(settings, own.front());
}

namespace {

Calibration outline_of_slice(Device& device, const Calibrator::Settings& settings, const Shape& shape,
                             const FieldModel::Design* field) {
  Calibration known{{settings.map_origin(), settings.needs.map_sets.value_or(1)}};
  if (field != nullptr) known.field = std::make_shared<FieldModel>(device, shape, *field);
  if (settings.has_prior) known.anatomy.emplace();
  return known;
}

Footprint footprint_of_slice(const Calibrator::Settings& settings, const BatchOutline& batches,
                             const ScanLayout& layout, const Calibration& known, Context& context) {
  const Index size = voxels(batches.shape);
  const Index channels = settings.compression.channels;
  Footprint all = on_host<float>(settings.has_prior ? size : 0);
  if (settings.reads_acs(layout.roles.channels) && batches.separate_acs_samples > 0)
    all += Assembler::footprint(layout, 1, batches.separate_acs_samples);
  if (known.maps.origin == MapOrigin::none) return all;
  if (known.maps.origin != MapOrigin::estimated) {
    // The user's array stays on the host, beside the copy of one slice.
    const Index on_the_host = settings.has_maps ? layout.roles.channels * (std::ssize(layout.slices) + 1) : 0;
    return all + on_host<Complex>(on_the_host * size) + held<Complex>(settings.own_channels() * size) +
           held<float>(settings.has_maps ? size : 0);
  }

  SamplingOutline of_acs = batches.sampling;
  of_acs.size = batches.acs_samples;
  const Frame acs{std::make_shared<Sampling>(Sampling{batches.shape, of_acs}), channels};
  Footprint transform;
  if (known.field) {
    const std::shared_ptr<Fourier> planned = context.planner.plan({&acs, 1}).front();
    all += demodulation_footprint(planned, known.field) + on_host<Complex>(channels * acs.size());
    transform = (context.planner.footprint() + known.field->footprint());
  }
  const Footprint block = block_footprint(*acs.sampling, acs.size(), channels, context);
  const Footprint maps = espirit_footprint(context.device, batches.shape, channels, settings.own_channels(),
                                           known.maps.sets, of_acs.is_cartesian && !known.field);
  // The ACS's transform is dropped when the images get theirs. Later repetitions are looked at while the maps are held.
  const bool looks_later = layout.frames.size() > 1 && !known.field;
  const Footprint estimate = (transform + block + maps + (looks_later ? block : Footprint{})).released();
  return all + estimate + Footprint{maps.kept, maps.kept};
}

}  // namespace

Calibration Calibrator::outline(Device& device, const Settings& settings, const BatchOutline& batches,
                                const FieldModel::Design* field) {
  Calibration known = outline_of_slice(device, settings, batches.shape, field);
  if (batches.slices == 1) return known;
  for (Index slice = 0; slice < batches.slices; ++slice)
    known.slices.push_back(std::make_shared<Calibration>(outline_of_slice(device, settings, batches.shape, field)));
  known.field = known.slices.front()->field;
  known.phases.blips.resize(batches.slices, {0});
  if (batches.may_have_ghosts) known.phases.ghosts.resize(batches.slices);
  return known;
}

Footprint Calibrator::footprint(const Settings& settings, const BatchOutline& batches, const ScanLayout& layout,
                                const Calibration& known, Context& context) {
  const Footprint one = footprint_of_slice(settings, batches, layout, known, context);
  if (batches.slices == 1) return one;
  // While a slice is calibrated, the fields of those before it are held. At the end the maps of all are joined.
  const double field_bytes = known.field ? known.field->footprint().kept : 0;
  const double earlier = static_cast<double>(batches.slices - 1) * field_bytes;
  Footprint all{earlier, earlier};
  for (Index slice = 0; slice < batches.slices; ++slice) all += one;
  const double maps = all.kept - earlier;
  return all.released() + Footprint{2 * maps, 2 * maps};
}

}  // namespace mrirecon
