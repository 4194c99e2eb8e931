#include "recon/scan/regroup.hpp"

#include <algorithm>
#include <complex>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// From 0 for readouts that end all around the z axis, to 1 for those that end in one plane through it.
double bunching(ScanSource& source, const Readouts& readouts) {
  std::complex<double> sum;
  double total = 0;
  source.read(readouts, [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    if (header.trajectory_columns < 2) return;
    const auto at = [&](Index sample) {
      const auto k = readout.trajectory.subspan(sample * header.trajectory_columns);
      return std::complex<double>(k[0], k[1]);
    };
    const auto span = at(header.samples - header.discard_post - 1) - at(header.discard_pre);
    sum += span * span;
    total += std::norm(span);
  });
  return total > 0 ? std::abs(sum) / total : 0;
}

}  // namespace

void regroup_spokes(ScanSource& source, ScanLayout& layout, Index spokes, Journal& journal) {
  if (layout.cartesian) throw Error("--spokes-per-frame needs spokes or spirals, and this scan is Cartesian");
  const bool stacked = layout.trajectory_scale.z == 0;
  std::map<std::array<std::uint16_t, 4>, Readouts> trains;
  Readouts& imaging = layout.roles.imaging;
  for (const Index i : imaging) {
    const Counters& c = source.index[i].counters;
    trains[{c.slice, c.contrast, c.set, stacked ? c.partition : std::uint16_t{0}}].push_back(i);
  }
  auto shortest = std::ssize(imaging);
  for (const auto& train : trains) shortest = std::min(shortest, std::ssize(train.second));
  const Index frames = shortest / spokes;
  if (frames == 0) throw Error("--spokes-per-frame is {}, but an image has only {} spokes in all", spokes, shortest);
  if (frames > 65536) throw Error("--spokes-per-frame {} makes {} frames, and the limit is 65536", spokes, frames);

  const Index all = std::ssize(imaging);
  imaging.clear();
  for (const auto& train : trains) {
    for (Index n = 0; n < frames * spokes; ++n) {
      Counters& counters = source.index[imaging.emplace_back(train.second[n])].counters;
      counters.repetition = static_cast<std::uint16_t>(n / spokes);
      counters.phase = counters.average = 0;
    }
  }
  if (spokes > 2 && bunching(source, {imaging.begin(), imaging.begin() + spokes}) > 0.5) {
    journal.warn("spoke order",
                 "the spokes of a frame cover only a wedge of k-space, so the frames are smeared; --spokes-per-frame "
                 "needs a golden-angle or interleaved order");
  }
  std::ranges::sort(imaging);
  if (std::ssize(imaging) < all) {
    journal.warn("spokes left",
                 fmt::format("the last {} readouts do not fill a frame, and are left out", all - std::ssize(imaging)));
  }
  source.header.encodings[layout.roles.encoding_space].limits.repetition.reset();
  journal.note("spokes_per_frame", spokes);
}

}  // namespace mrirecon
