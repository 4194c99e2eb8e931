#include "recon/scan/multiband.hpp"

#include <algorithm>

#include "recon/scan/limits.hpp"
#include "recon/scan/slices.hpp"

namespace mrirecon {
namespace {

struct SingleBand {
  std::uint16_t counter;
  Vector position_mm;
  std::map<FrameKey, Readouts> lines = {};
};

std::vector<SingleBand> list_references(const ScanSource& source, const Roles& roles, const Vector& normal) {
  std::map<std::uint16_t, SingleBand> by_counter;
  for (const Index i : roles.calibration) {
    const AcquisitionHeader& readout = source.index[i];
    if (!is_reference(readout)) continue;
    const SingleBand first{readout.counters.slice, to_vector(readout.position_mm)};
    if (!std::isfinite(dot(first.position_mm, normal)))
      throw Error("the position of the reference of slice {} is not finite", first.counter);
    by_counter.emplace(first.counter, first).first->second.lines[FrameKey::of(readout.counters)].push_back(i);
  }
  std::vector<SingleBand> references;
  references.reserve(by_counter.size());
  for (auto& entry : by_counter) references.push_back(std::move(entry.second));
  std::ranges::stable_sort(references, {}, [&](const SingleBand& each) { return dot(each.position_mm, normal); });
  return references;
}

void refuse_unsuited_scan(const ScanLayout& layout, Index references) {
  const Index factor = layout.roles.multiband;
  if (factor > limits::multiband)
    throw Error("the multiband factor is {}, and the limit is {}", factor, limits::multiband);
  if (!layout.cartesian || layout.solved.z > 1)
    throw Error("simultaneous multi-slice (multiband) scans must be 2D, and Cartesian or EPI");
  if (layout.roles.channels < factor) {
    throw Error("{} channels cannot separate the {} simultaneous slices of a multiband scan", layout.roles.channels,
                factor);
  }
  if (references < factor || references % factor != 0) {
    throw Error(
        "a multiband scan of factor {} needs a single-band reference of every slice, flagged as calibration, and this "
        "one has {}; if each slice was excited alone, give --multiband 1",
        factor, references);
  }
}

/// The references of the slices that readouts at a place excite. Without offsets from the header, they lie evenly
/// spread through the stack.
std::vector<Index> find_group(std::span<const SingleBand> references, const Slice& imaged, Index factor,
                              std::span<const double> offsets_mm) {
  const auto at = [&](double offset_mm) {
    const Geometry& geometry = imaged.geometry;
    const Vector place = step(geometry.centre_mm, offset_mm, geometry.directions.z);
    const auto away = [&](const SingleBand& each) { return distance(each.position_mm, place); };
    const auto nearest = std::ranges::min_element(references, {}, away);
    if (!(away(*nearest) < 0.3 * geometry.voxel_mm.z + 0.05)) {
      throw Error(
          "no single-band reference lies {:g} mm from the position of multiband slice {}, so the slices that it "
          "excites "
          "are unknown; correct the positions",
          offset_mm, imaged.counter);
    }
    return nearest - references.begin();
  };
  const Index groups = std::ssize(references) / factor;
  std::vector<Index> found(factor);
  for (Index m = 0; m < factor; ++m)
    found[m] = std::ssize(offsets_mm) == factor ? at(offsets_mm[m]) : at(0) % groups + m * groups;
  std::ranges::sort(found);
  return found;
}

Index stated_shift(const EncodingSpace& space, double spacing_mm) {
  if (space.kz_step_per_mm == 0) return space.slice_offsets_mm.empty() ? space.caipi_shift : 1;
  const double period = 1 / std::abs(space.kz_step_per_mm * spacing_mm);
  // The standard gives deltaKz no unit, and a value in another one tells nothing.
  return period > 0.9 && period < limits::caipi_shift + 0.5 ? std::llround(period) : space.caipi_shift;
}

}  // namespace

Index multiband_factor(const EncodingSpace& space, const ReadingOptions& options) {
  return options.multiband.value_or(std::max<Index>(space.simultaneous_slices, 1));
}

void expand_groups(const ScanSource& source, ScanLayout& layout, const ReadingOptions& options, Journal& journal) {
  const Index factor = layout.roles.multiband;
  const EncodingSpace& space = source.header.encodings[layout.roles.encoding_space];
  const Vector normal = layout.slices.front().geometry.directions.z;
  std::vector<SingleBand> references = list_references(source, layout.roles, normal);
  refuse_unsuited_scan(layout, std::ssize(references));

  std::vector<Slice> slices;
  std::set<Index> taken;
  for (const Slice& imaged : layout.slices) {
    for (const Index number : find_group(references, imaged, factor, space.slice_offsets_mm)) {
      if (!taken.insert(number).second) {
        throw Error("the positions of the multiband scan put the reference of slice {} in two places; correct them",
                    references[number].counter);
      }
      Slice& slice = slices.emplace_back(imaged);
      const double offset_mm = dot(references[number].position_mm, normal) - dot(imaged.geometry.centre_mm, normal);
      slice.counter = references[number].counter;
      slice.geometry.centre_mm = step(imaged.geometry.centre_mm, offset_mm, normal);
      slice.calibration = std::move(references[number].lines);
      slice.group = {{}, imaged.counter, offset_mm};
    }
  }
  const double spacing_mm = distance(slices[1].geometry.centre_mm, slices[0].geometry.centre_mm);
  layout.caipi_shift = options.caipi_shift.value_or(stated_shift(space, spacing_mm));
  if (layout.caipi_shift > limits::caipi_shift)
    throw Error("the CAIPI shift factor is {}, and the limit is {}", layout.caipi_shift, limits::caipi_shift);

  sort_along_slice_direction(slices);
  std::map<std::uint16_t, std::vector<Index>> groups;
  for (Index s = 0; s < std::ssize(slices); ++s) groups[slices[s].imaging_counter()].push_back(s);
  for (Slice& slice : slices) slice.group.value().slices = groups[slice.imaging_counter()];
  layout.slices = std::move(slices);
  journal.note("multiband", factor);
}

}  // namespace mrirecon
