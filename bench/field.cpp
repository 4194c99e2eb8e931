// Field-corrected SENSE on the spiral-b0 workload, with the true coil maps and 30 iterations.

#include "data/simulate.hpp"
#include "engine/job.hpp"
#include "finufft.hpp"
#include "prepared_scan.hpp"
#include "recon/assembly/assembler.hpp"

namespace mrirecon::bench {
namespace {

/// From samples and maps on the host to the image on the host, planning everything anew.
void solve(benchmark::State& state, Device& device) {
  constexpr int iterations = 30;
  const Simulation simulation = simulate(device, workloads().at("spiral-b0"));
  const SideInputs inputs{.coil_maps = &simulation.coil_maps,
                          .field_map = [&](const Geometry& /*grid*/, const Shape& /*core*/, Journal& /*journal*/) {
                            return simulation.off_resonance_hz;
                          }};
  Journal journal;
  const Job job = plan_job(*simulation.scan, {.iterations = iterations, .tolerance = 0}, inputs, journal);
  PreparedScan scan(*simulation.scan, job, inputs, journal);
  const Batch& batch = scan.batch();
  const auto pair_part = [&](bool is_adjoint) {
    const Trajectory& points = batch.frames.front().sampling->trajectory();
    auto images = random_complexes(device, batch.channels * voxels(batch.shape));
    auto samples = random_complexes(device, batch.channels * std::ssize(points));
    return finufft_seconds(device, is_adjoint, batch.shape, points,
                           static_cast<float>(job.method.needs.fourier.accuracy), images, samples);
  };
  const auto adjoint = pair_part(true);
  const auto forward = pair_part(false);
  const double seconds = measure(state, device, [&] { scan.solve(device); });
  if (journal.choices.contains("fourier_reason")) throw Error("the Toeplitz form was not used");
  for (const auto& stage : journal.stage_seconds) state.counters[stage.first + "_ms"] = 1000 * stage.second;
  state.counters["iteration_ms"] = 1000 * journal.stage_seconds["solve"] / iterations;
  const auto count = [&](const char* name) {
    return state.counters[name] = static_cast<double>(std::get<Index>(journal.choices.at(name)));
  };
  count("toeplitz_terms");
  const double terms = count("field_terms");
  if (!adjoint || !forward) return;
  // The peer is charged for its transforms alone: not for planning, maps, phases or the solver's vector work.
  state.counters["peer_pair_ms"] = 1000 * (*adjoint + *forward);
  state.counters["times_faster"] = terms * (*adjoint + iterations * (*adjoint + *forward)) / seconds;
}

[[maybe_unused]] const bool field_added = [] {
  add("spiral-b0/solve", solve);
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench
