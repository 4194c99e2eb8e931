#include "recon/calibration/grappa.hpp"

#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "recon/calibration/acs.hpp"
#include "recon/scan/lattice.hpp"

namespace mrirecon {
namespace {

using Offset = KernelFit::Offset;

/// The lines that are skipped within what the scan covers, or so near to it that the lattice could not have had them.
std::vector<Shape> skipped_lines(const LineSet& lines, const Lattice& lattice) {
  const Index reach_y = lattice.step_y - 1;
  const Index reach_z = lattice.step_z - 1;
  LineSet skipped(lines.grid());
  for (const Shape& k : lines.hull().list()) {
    for (Index kz = k.z - reach_z; kz <= k.z + reach_z; ++kz) {
      for (Index ky = k.y - reach_y; ky <= k.y + reach_y; ++ky) {
        if (!lines.has(ky, kz)) skipped.add(ky, kz);
      }
    }
  }
  return skipped.list();
}

std::vector<Offset> lattice_around(const Shape& k, const Lattice& lattice, const Shape& grid) {
  const Index reach = 2 * std::max({lattice.step_y, lattice.step_z, Index{2}}) - 1;
  const Shape most{0, grid.y > 1 ? reach : 0, grid.z > 1 ? reach : 0};
  std::vector<Offset> offsets;
  for (Index z = -most.z; z <= most.z; ++z) {
    for (Index y = -most.y; y <= most.y; ++y) {
      if ((y != 0 || z != 0) && lattice.has(k.y + y, k.z + z)) offsets.emplace_back(y, z);
    }
  }
  return offsets;
}

}  // namespace

std::optional<Volumes> Grappa::block_of(const Frame& acs) {
  const bool volume = acs.sampling->shape.z > 1;
  return central_block(acs, volume ? 32 : 128, volume ? 24 : 48);
}

Footprint Grappa::footprint(const Device& device, const Frame& outline) {
  // There is a kernel for each place in the lattice, and at the edges for each subset of its sources.
  const SamplingOutline& lines = *outline.sampling->outline();
  const Index kernels = ceil_div(lines.filled_size, lines.size) * (outline.sampling->shape.z > 1 ? 20 : 5);
  const Index each = std::min(36 * outline.channels, std::max<Index>(640, 12 * outline.channels));
  const Index weights = kernels * each * ceil_div(outline.channels, 8) * 8;
  return on_host<Complex>(2 * weights) + held<Complex>(device.is_cpu() ? 0 : weights) +
         work_each(0.15, outline.channels * (lines.filled_size - lines.size) * each);
}

KernelFit& Grappa::fit(Journal& journal) {
  if (fit_) return *fit_;
  if (!block_)
    throw Error("the scan has no fully sampled centre to calibrate GRAPPA from; use --pipeline sense with --coil-maps");
  const double lambda = std::max(lambda_.value_or(5e-3F), 1e-6F);
  journal.note("calibration_block", block_->shape);
  journal.note("grappa_lambda", lambda);
  return fit_.emplace(std::move(*block_), lambda);
}

Grappa::Filling Grappa::plan(const Frame& frame, Journal& journal) {
  const std::shared_ptr<const Sampling>& sampling = frame.sampling;
  const Shape& shape = sampling->shape;
  const LineSet lines = sampling->line_set();
  const std::optional<Lattice> lattice = find_lattice(lines);
  if (!lattice) throw Error("the lines are not undersampled regularly, which GRAPPA needs; use --pipeline sense");
  journal.note("grappa_lattice", fmt::format("{} x {}, shift {}", lattice->step_y, lattice->step_z, lattice->shift));

  CartesianSampling pattern = *sampling->cartesian();
  const auto number = [&](Index ky, Index kz) {
    return static_cast<std::int32_t>(wrap(ky, shape.y) + shape.y * wrap(kz, shape.z));
  };
  const std::vector<std::int32_t>& acquired = sampling->cartesian()->lines;
  std::map<Index, std::vector<Offset>> sources_by_translate;
  // A kernel for each place in the lattice, and at the edges for each subset of its sources.
  std::map<std::pair<Index, std::uint32_t>, LineFilter::Group> kernels;
  for (const Shape& k : skipped_lines(lines, *lattice)) {
    const Index translate = lattice->translate_at(k.y, k.z);
    std::vector<Offset>& sources = sources_by_translate[translate];
    if (sources.empty())
      fit(journal).prepare(sources = fit(journal).choose_sources(lattice_around(k, *lattice, shape)));
    std::uint32_t present = 0;
    std::vector<std::int32_t> slots;
    for (std::size_t s = 0; s < sources.size(); ++s) {
      const Shape from{0, k.y + sources[s].first, k.z + sources[s].second};
      if (!lines.has(from.y, from.z)) continue;
      present |= 1U << s;
      slots.push_back(
          static_cast<std::int32_t>(std::ranges::lower_bound(acquired, number(from.y, from.z)) - acquired.begin()));
    }
    if (slots.empty()) continue;
    LineFilter::Group& group = kernels[{translate, present}];
    group.targets.push_back(static_cast<std::int32_t>(pattern.lines.size()));
    group.sources.insert(group.sources.end(), slots.begin(), slots.end());
    pattern.lines.push_back(number(k.y, k.z));
    const auto nearest = sampling->cartesian()->acquired.begin() + slots.front() * shape.x;
    pattern.acquired.insert(pattern.acquired.end(), nearest, nearest + shape.x);
  }

  std::vector<std::pair<Index, std::uint32_t>> keys;
  std::vector<LineFilter::Group> groups;
  for (auto& kernel : kernels) {
    keys.push_back(kernel.first);
    groups.push_back(std::move(kernel.second));
  }
  FirstFailure failure;
#pragma omp parallel for schedule(dynamic)
  for (Index g = 0; g < std::ssize(groups); ++g) {
    failure.guard(g,
                  [&] { groups[g].weights = fit_->weights(sources_by_translate.at(keys[g].first), keys[g].second); });
  }
  failure.rethrow();
  auto filter =
      plan_line_filter(device_, {shape.x, std::ssize(pattern.lines), frame.channels, fit_ ? fit_->taps() : 1, groups});
  return {sampling, std::make_shared<Sampling>(Sampling{shape, std::move(pattern)}), std::move(filter)};
}

Frame Grappa::fill(const Frame& frame, Journal& journal) {
  if (const SamplingOutline* lines = frame.sampling->outline()) {
    SamplingOutline filled = *lines;
    filled.size = lines->filled_size;
    return {std::make_shared<Sampling>(Sampling{frame.sampling->shape, filled}), frame.channels};
  }
  auto filling =
      std::ranges::find_if(fillings_, [&](const Filling& each) { return *each.acquired == *frame.sampling; });
  if (filling == fillings_.end()) {
    // Interleaved patterns come round again within so many frames. Others must not pile up over a long series.
    constexpr std::size_t most_patterns = 16;
    if (fillings_.size() == most_patterns) fillings_.erase(fillings_.begin());
    filling = fillings_.insert(fillings_.end(), plan(frame, journal));
  }
  Frame filled{filling->filled, frame.channels, Buffer<Complex>(device_, frame.channels * filling->filled->size())};
  for (Index channel = 0; channel < frame.channels; ++channel) {
    device_.copy(filled.samples.data() + channel * filled.size(), frame.samples.data() + channel * frame.size(),
                 frame.size() * sizeof(Complex));
  }
  filling->filter->apply(filled.samples.data());
  return filled;
}

}  // namespace mrirecon
