#include "recon/solver/judgement.hpp"

#include <algorithm>

#include "primitives/vector/dot.hpp"

namespace mrirecon {
namespace {

/// Consistent real scans leave under 0.05 unexplained; wrong maps, signs or units leave 0.25 or more.
constexpr double suspicious_misfit = 0.12;

void judge(const SolveRecord& record, const Options& options, Journal& journal) {
  if (record.excess_misfit > suspicious_misfit) {
    journal.warn(
        "misfit",
        fmt::format(
            "the image does not fit the data: {:.0f}% of the signal of slice {} is left unexplained. The coil maps or "
            "the trajectory may be wrong, --lambda too large, or the object moving or outside the field of view",
            100 * record.excess_misfit, record.slice));
  }
  if (options.tolerance > 0 && !record.residuals.empty() && record.residuals.back() > 10 * options.tolerance) {
    journal.warn("convergence", fmt::format("the solver stopped after {} iterations at a residual of {:.2g}; raise "
                                            "--iterations",
                                            record.residuals.size(), record.residuals.back()));
  }
}

/// An approximation that is not quite positive lets the image grow where the true operator would forbid it. `normal` is
/// the approximation applied to x.
bool diverged(Device& device, Encoding& encoding, std::span<const CgOutcome> outcomes,
              std::span<const SignalLevel> levels, const Buffer<Complex>& x, const Buffer<Complex>& normal) {
  if (std::ranges::any_of(outcomes, &CgOutcome::indefinite)) return true;
  Buffer<Complex> truly(device, x.size());
  encoding.normal_through_samples(x.data(), truly.data());
  const Index size = encoding.unknowns();
  for (Index frame = 0, first = 0; frame < encoding.frames(); ++frame, first += size) {
    const double gap = real_dot(device, x.data() + first, truly.data() + first, size) -
                       real_dot(device, x.data() + first, normal.data() + first, size);
    if (!(std::abs(gap) <= 1e-3 * levels[frame].data)) return true;
  }
  return false;
}

}  // namespace

Buffer<Complex> solve_and_judge(const WorkUnit& unit, std::span<const Frame> frames, Encoding& encoding,
                                std::span<const SignalLevel> levels, Context& context,
                                const std::function<Solution(const Buffer<Complex>& b)>& solve) {
  Device& device = context.device;
  const Options& options = context.options;
  const Index size = encoding.unknowns();
  const Buffer<Complex> b = context.timed("adjoint", [&] { return encoding.adjoint(frames); });

  Solution solution;
  const Buffer<Complex>& x = solution.images;
  Buffer<Complex> normal;
  const auto attempt = [&] {
    solution = context.timed("solve", [&] { return solve(b); });
    normal = Buffer<Complex>(device, b.size());
    context.timed("check", [&] { encoding.normal(x.data(), normal.data()); });
  };
  attempt();
  if (encoding.may_be_indefinite() &&
      context.timed("check", [&] { return diverged(device, encoding, solution.outcomes, levels, x, normal); })) {
    context.journal.choices["fourier"] = name_of(FourierMethod::nufft);
    context.journal.note("fourier_reason", "the Toeplitz form was not exact enough for so little regularisation");
    encoding.drop_toeplitz();
    normal = {};
    solution = {};
    attempt();
  }

  // |A x - d|^2 = |d|^2 - 2 Re x^H A^H d + x^H A^H A x, which needs no return to the samples.
  for (Index frame = 0; frame < encoding.frames(); ++frame) {
    if (solution.outcomes[frame].indefinite) {
      throw Error("the solver broke down after {} iterations on slice {}; raise --lambda or lower --accuracy",
                  solution.outcomes[frame].residuals.size(), unit.slice);
    }
    const Index first = frame * size;
    const SignalLevel& level = levels[frame];
    const double left = level.data - 2 * real_dot(device, x.data() + first, b.data() + first, size) +
                        real_dot(device, x.data() + first, normal.data() + first, size);
    const auto relative = [&](double energy) { return energy > 0 ? std::sqrt(energy / level.data) : 0; };
    judge(context.journal.solves.emplace_back(SolveRecord{unit.slice, unit.frame_numbers[frame],
                                                          solution.lambdas[frame], solution.outcomes[frame].residuals,
                                                          relative(left), relative(left - level.noise)}),
          options, context.journal);
  }
  return std::move(solution.images);
}

}  // namespace mrirecon
