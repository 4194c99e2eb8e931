#include "primitives/solvers/fista.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/core/for_each.hpp"
#include "primitives/solvers/solver_bodies.hpp"
#include "primitives/vector/moments.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {
namespace {

/// The iterations between two looks at the residuals. It is the same on every device, so that all stop alike.
constexpr int round_length = 4;

/// What R is multiplied by. A threshold fills in unsampled k-space at a pace that follows its size, so it starts high.
float continuation(const Fista& fista, int done) {
  return fista.decay > 0 ? 1 + 8 * std::pow(fista.decay, static_cast<float>(done)) : 1;
}

/// A penalty is eased only this near to the convex solution. Further off, it would keep aliasing as if it were signal.
constexpr float easing_residual = 3e-4F;

/// How far one problem has come.
struct FistaProblem {
  /// Nesterov's sequence, from which the momentum follows.
  double t = 1;
  /// The squared length of the step at the end of the last round, and the least so far. That starts as the first step
  /// from zero would be without R.
  double last = INFINITY;
  double least = INFINITY;
  bool running = true;
  bool grew = false;

  float next_momentum() {
    const double before = std::exchange(t, (1 + std::sqrt(1 + 4 * t * t)) / 2);
    return running ? static_cast<float>((before - 1) / t) : -1;
  }

  /// `worst` is the largest residual of its rows.
  void end_round(double squared_step, float worst, bool has_settled, bool may_stop) {
    // Far down, rounding and inexact proximal steps make the residual wander.
    grew = !std::isfinite(squared_step) || !(squared_step <= 9 * least || worst < 1e-3F);
    // Momentum would keep the errors of an inexact proximal step swinging, so it starts anew when the steps grow.
    if (squared_step > std::exchange(last, squared_step)) t = 1;
    // A threshold that is still high may hold the image near zero, so a short step then says nothing of later ones.
    if (has_settled) least = std::min(least, squared_step);
    running = !grew && !may_stop;
  }
};

/// One attempt with fixed steps. A problem whose steps grow is left as indefinite.
std::vector<SolveOutcome> iterate(const Fista& fista, const Complex* b, const std::vector<float>& steps, Complex* x,
                                  Start start, const OnIteration& on_iteration) {
  Device& device = fista.h.device();
  const Index rows = fista.rows;
  const Index size = fista.h.domain().elements() / rows;
  const Index rows_each = fista.coupled ? rows : 1;
  Buffer<Complex> y(device, size * rows);
  Buffer<Complex> gradient(device, y.size());
  Buffer<Complex> next(device, y.size());
  Buffer<float> momenta(device, round_length * rows);
  const Buffer<float> device_steps = to_device(device, steps);
  MomentLog log(device, size, rows, round_length);
  log.add(b);
  const std::vector<vector::Moments> of_b = log.take();
  device.copy(y.data(), x, y.bytes());
  fista.proximal.start(steps);

  std::vector<SolveOutcome> outcomes(rows);
  std::vector<FistaProblem> problems(rows / rows_each, {.least = 0});
  for (Index row = 0; row < rows; ++row) problems[row / rows_each].least += of_b[row].second * steps[row] * steps[row];
  for (int done = 0; done < fista.stop.iterations && std::ranges::any_of(problems, &FistaProblem::running);) {
    const int round = std::min(round_length, fista.stop.iterations - done);
    std::vector<float> table;
    for (int i = 0; i < round; ++i) {
      for (FistaProblem& problem : problems) table.insert(table.end(), rows_each, problem.next_momentum());
    }
    device.copy(momenta.data(), table.data(), table.size() * sizeof(float));

    for (int i = 0; i < round; ++i) {
      done == 0 && start == Start::zero ? gradient.zero() : fista.h.forward(y.data(), gradient.data());
      for_each(device, size, rows, solvers::GradientStep{y.data(), b, device_steps.data(), gradient.data()});
      fista.proximal.apply(gradient.data(), continuation(fista, done), next.data());
      for_each(device, size, rows, solvers::MomentumStep{momenta.data() + i * rows, next.data(), x, y.data()});
      log.add(next.data());
      ++done;
      if (on_iteration) on_iteration(done);
    }

    const std::vector<vector::Moments> moved = log.take();
    for (Index p = 0; p < std::ssize(problems); ++p) {
      if (!problems[p].running) continue;
      double squared_step = 0;
      float worst = 0;
      for (Index row = p * rows_each; row < (p + 1) * rows_each; ++row) {
        std::vector<float>& residuals = outcomes[row].residuals;
        for (Index i = 0; i < round; ++i) {
          const double ratio = of_b[row].second > 0 ? moved[i * rows + row].second / of_b[row].second : 0;
          residuals.push_back(static_cast<float>(std::sqrt(ratio) / steps[row]));
        }
        squared_step += moved[(round - 1) * rows + row].second;
        if (!(residuals.back() <= worst)) worst = residuals.back();
      }
      const bool has_settled = continuation(fista, done) < 1.1F;
      const float tolerance = fista.tolerances.empty() ? fista.stop.tolerance : fista.tolerances[p * rows_each];
      problems[p].end_round(squared_step, worst, has_settled, tolerance > 0 && worst <= tolerance && has_settled);
      if (has_settled && !problems[p].grew && worst <= std::max(tolerance, easing_residual) && fista.proximal.ease())
        problems[p] = {};
    }
  }
  for (Index row = 0; row < rows; ++row) outcomes[row].indefinite = problems[row / rows_each].grew;
  return outcomes;
}

}  // namespace

Footprint Fista::footprint(const Axes& domain, Index rows, Start start) {
  return held<Complex>((start == Start::guess ? 4 : 3) * domain.elements()) + held<float>((round_length + 1) * rows) +
         MomentLog::footprint(domain.elements() / rows, rows, round_length) + work_each(4, domain.elements());
}

std::vector<float> Fista::estimate_norms(const Complex* b) const {
  Device& device = h.device();
  const Index size = h.domain().elements() / rows;
  Buffer<Complex> v(device, size * rows);
  Buffer<Complex> product(device, v.size());
  MomentLog log(device, size, rows);
  std::vector<float> lengths(rows);
  // Brings each problem to a root mean square of 1, from the one that it leaves in `lengths`.
  const auto normalise = [&](const Complex* from, float noise) {
    log.add(from);
    const std::vector<vector::Moments> moments = log.take();
    double total = 0;
    for (const vector::Moments& each : moments) total += each.second / static_cast<double>(rows);
    std::vector<float> scales(rows);
    for (Index row = 0; row < rows; ++row) {
      lengths[row] = static_cast<float>(std::sqrt((coupled ? total : moments[row].second) / static_cast<double>(size)));
      scales[row] = lengths[row] > 0 ? 1 / lengths[row] : 0;
    }
    for_each(device, size, rows, solvers::ScaleAndAddNoise{from, to_device(device, scales).data(), noise, v.data()});
  };

  // The largest eigenvalues mostly belong to the components in which b is strong. Noise reaches the others.
  normalise(b, 1);
  normalise(v.data(), 0);
  h.forward(v.data(), product.data());
  normalise(product.data(), 0);

  // That gave a typical eigenvalue. A Chebyshev polynomial that is small up to there raises those above it far faster
  // than powers do, which matters where only a few stand out, as with spokes.
  const std::vector<float> typical = lengths;
  std::vector<float> halves;
  std::vector<float> gains;
  for (const float length : typical) {
    halves.push_back(-length / 2);
    gains.push_back(length > 0 ? 4 / length : 0);
  }
  const Buffer<float> device_halves = to_device(device, halves);
  const Buffer<float> device_gains = to_device(device, gains);
  Buffer<Complex> before(device, v.size());
  before.zero();
  for (int degree = 0; degree < 3; ++degree) {
    h.forward(v.data(), product.data());
    for_each(device, size, rows, solvers::AddShifted{device_halves.data(), v.data(), product.data()});
    for_each(device, size, rows, solvers::ScaleAndAddNoise{product.data(), device_gains.data(), 0, product.data()});
    for_each(device, v.size(), 1, vector::Blend<Complex>{product.data(), 1, before.data(), -1, before.data()});
    std::swap(v, before);
  }
  normalise(v.data(), 0);
  h.forward(v.data(), product.data());
  normalise(product.data(), 0);
  for (Index row = 0; row < rows; ++row) lengths[row] = typical[row] > 0 ? std::max(lengths[row], typical[row]) : 1;
  return lengths;
}

std::vector<SolveOutcome> Fista::solve(const Complex* b, std::vector<float> norms, Complex* x, Start start,
                                       const OnIteration& on_iteration) const {
  Device& device = h.device();
  const std::size_t bytes = h.domain().elements() * sizeof(Complex);
  Buffer<Complex> guess(device, start == Start::guess ? h.domain().elements() : 0);
  device.copy(guess.data(), x, guess.bytes());

  // All problems start again if one must. The others then come to the same result.
  constexpr int most_attempts = 6;
  std::vector<SolveOutcome> outcomes;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    start == Start::guess ? device.copy(x, guess.data(), bytes) : device.zero(x, bytes);
    std::vector<float> steps(rows);
    std::ranges::transform(norms, steps.begin(), [](float norm) { return 1 / norm; });
    outcomes = iterate(*this, b, steps, x, start, on_iteration);
    if (std::ranges::none_of(outcomes, &SolveOutcome::indefinite)) break;
    for (Index row = 0; row < rows; ++row) norms[row] *= outcomes[row].indefinite ? 1.5F : 1;
  }
  return outcomes;
}

}  // namespace mrirecon
