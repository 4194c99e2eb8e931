#include "data/multiband.hpp"

#include "recon/scan/geometry.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {
namespace {

/// In ticks of 2.5 ms.
constexpr Index ticks_of_a_group = 32;

/// Leaves the noise and the references in the scan, and returns its other readouts by contrast and slice.
std::map<std::pair<Index, Index>, MemorySource> take_images(MemorySource& scan) {
  std::map<std::pair<Index, Index>, MemorySource> images;
  const std::vector<AcquisitionHeader> headers = std::exchange(scan.index, {});
  std::vector<std::vector<Complex>> samples = std::exchange(scan.samples, {});
  scan.trajectories.clear();
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const Counters& counters = headers[i].counters;
    const bool stays = headers[i].has_any(Flag::noise) || is_reference(headers[i]);
    (stays ? scan : images[{counters.contrast, counters.slice}]).append(headers[i], {}, std::move(samples[i]));
  }
  return images;
}

}  // namespace

void excite_in_groups(const Protocol& protocol, MemorySource& scan) {
  const Index groups = protocol.slices / protocol.multiband;
  const Index period = protocol.caipi_shift;
  EncodingSpace& space = scan.header.encodings.front();
  const double spacing_mm = static_cast<double>(groups) * space.recon.fov_mm.z;
  space.calibration_mode = "separate";
  space.simultaneous_slices = protocol.multiband;
  space.kz_step_per_mm = 1 / (static_cast<double>(period) * spacing_mm);
  for (Index m = 0; m < protocol.multiband; ++m) space.slice_offsets_mm.push_back(static_cast<double>(m) * spacing_mm);
  scan.header.details["TR"] = std::to_string(groups * ticks_of_a_group * 5 / 2);

  std::map<std::pair<Index, Index>, MemorySource> images = take_images(scan);
  for (Index number = 0; number < protocol.contrasts() * groups; ++number) {
    MemorySource& sum = images[{number / groups, number % groups}];
    for (std::size_t i = 0; i < sum.index.size(); ++i) {
      const AcquisitionHeader& readout = sum.index[i];
      const Index blip = (readout.counters.line - protocol.matrix.y / 2) / protocol.acceleration;
      const Index steps = ((blip + period / 2) % period + period) % period - period / 2;
      const double first_mm = protocol.trajectory == TrajectoryKind::epi
                                  ? dot(to_vector(readout.position_mm), to_vector(readout.directions.z))
                                  : 0;
      std::vector<Complex> line(readout.values());
      for (Index m = 0; m < protocol.multiband; ++m) {
        const Complex turn =
            phasor(-space.kz_step_per_mm * static_cast<double>(steps) * (first_mm + space.slice_offsets_mm[m]));
        const std::vector<Complex>& own = images[{number / groups, number % groups + m * groups}].samples[i];
        for (std::size_t k = 0; k < line.size(); ++k) line[k] += own[k] * turn;
      }
      sum.samples[i] = std::move(line);
    }
  }
  for (Index number = 0; number < protocol.repetitions * protocol.contrasts() * groups; ++number) {
    const MemorySource& sum = images[{number / groups % protocol.contrasts(), number % groups}];
    for (std::size_t i = 0; i < sum.index.size(); ++i) {
      AcquisitionHeader readout = sum.index[i];
      readout.counters.repetition = number / groups / protocol.contrasts();
      readout.time_stamp = (number + 1) * ticks_of_a_group;
      scan.append(readout, {}, sum.samples[i]);
    }
  }
}

}  // namespace mrirecon
