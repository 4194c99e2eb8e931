#include "recon/assembly/echo_phases.hpp"

#include <algorithm>

#include "primitives/fft/fft.hpp"
#include "recon/assembly/gather.hpp"
#include "recon/assembly/line_phase.hpp"

namespace mrirecon {
namespace {

/// By segment: the latest such echo before a readout, of its slice and contrast, or else the first after it.
std::map<std::uint16_t, Index> echoes_for(const ScanSource& source, const ScanLayout& layout, Index readout) {
  const AcquisitionHeader& line = source.index[readout];
  const LineSet grid(layout.solved);
  const LinePlacement& placement = layout.placement_of(line);
  std::map<std::uint16_t, Index> echoes;
  for (const Index i : layout.roles.phase_correction) {
    const AcquisitionHeader& echo = source.index[i];
    const Counters& c = echo.counters;
    if (c.slice != line.counters.slice || c.contrast != line.counters.contrast || echo.samples != line.samples ||
        echo.echo_sample() != line.echo_sample() || echo.kept_samples() <= 0 || echo.is_compressed() ||
        echo.has_any(Flag::reversed) || &layout.placement_of(echo) != &placement ||
        !grid.on_grid(placement.ky(c), placement.kz(c)))
      continue;
    if (i < readout || !echoes.contains(c.segment)) echoes[c.segment] = i;
  }
  return echoes;
}

std::vector<Complex> profile_of_echo(Device& host, ScanSource& source, const ScanLayout& layout, Index echo) {
  const Readouts alone{echo};
  FrameReader reader(source, layout, alone);
  Frame line = gather_lines(host, reader, false);
  plan_fft(host, {{layout.solved.x, true}, {line.channels, false}})->execute(line.samples.data(), Direction::inverse);
  return {line.samples.data(), line.samples.data() + line.channels * layout.solved.x};
}

}  // namespace

void correct_echo_phases(Device& host, const FrameReader& reader, Frame& frame, Journal& journal) {
  ScanSource& source = reader.source;
  const ScanLayout& layout = reader.layout;
  const std::map<std::uint16_t, Index> echoes = echoes_for(source, layout, reader.readouts.front());
  const auto segment_of = [&](Index i) { return source.index[i].counters.segment; };
  if (echoes.size() < 2 ||
      !std::ranges::all_of(reader.readouts, [&](Index i) { return echoes.contains(segment_of(i)); }))
    return;

  const Index width = layout.solved.x;
  const PlacedLines placed(source, layout, reader.readouts);
  const Index central =
      std::ranges::min(placed.readouts, {}, [&](Index i) { return layout.lines_from_centre(source.index[i]); });
  const std::vector<Complex> reference = profile_of_echo(host, source, layout, echoes.at(segment_of(central)));
  std::map<std::uint16_t, LinePhase> phases;
  double largest = 0;
  for (const auto& echo : echoes) {
    const ProfileProduct product =
        profile_product(reference, profile_of_echo(host, source, layout, echo.second), width);
    const LinePhase phase = fit_line_phase(product);
    if (echo.first == segment_of(central) || !is_significant(phase, product)) continue;
    phases[echo.first] = phase;
    largest = std::max(largest, std::abs(phase.offset));
  }
  if (phases.empty()) return;
  journal.note_largest("echo_phase_degrees", 360 * largest);

  const Index lines = std::ssize(placed.lines);
  std::vector<Complex> factors(lines * width);
  for (const Index i : placed.readouts) {
    const LinePhase& phase = phases[segment_of(i)];
    Complex* row = factors.data() + placed.slot_of(source.index[i].counters) * width;
    for (Index x = 0; x < width; ++x)
      row[x] = phasor(phase.at(signed_frequency(x, width))) * (1 / static_cast<float>(width));
  }
  Complex* samples = frame.samples.data();
  const auto fft = plan_fft(host, {{width, true}, {frame.channels * lines, false}});
  fft->execute(samples, Direction::inverse);
#pragma omp parallel for
  for (Index channel = 0; channel < frame.channels; ++channel) {
    Complex* first = samples + channel * frame.size();
    std::transform(factors.begin(), factors.end(), first, first, std::multiplies<>());
  }
  fft->execute(samples, Direction::forward);
}

}  // namespace mrirecon
