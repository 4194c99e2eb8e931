#include "primitives/solvers/fista.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/dot.hpp"
#include "primitives/vector/moments.hpp"
#include "primitives/solvers/solver_bodies.hpp"

namespace mrirecon {
namespace {

/// The same on every device, so that all stop at the same iteration.
constexpr int ask_every = 4;

/// What R is multiplied by. A threshold fills in unsampled k-space at a pace that follows its size, so it starts high.
float continuation(int done) { return 1 + 8 * std::pow(0.7F, static_cast<float>(done)); }

}  // namespace

float Fista::estimate_norm(const Complex* b) const {
  const Index count = size * batch;
  Buffer<Complex> v(device, count);
  Buffer<Complex> product(device, count);
  const auto rms = [&](const Complex* values) {
    return static_cast<float>(std::sqrt(real_dot(device, values, values, count) / static_cast<double>(count)));
  };
  // The largest eigenvalues mostly belong to the centre of k-space, where b is strong. Noise reaches the others.
  const float level = rms(b);
  for_each(device, size, batch, fista::Disturb{b, level > 0 ? 1 / level : 0, 1, v.data()});
  for_each(device, size, batch, fista::Disturb{v.data(), 1 / rms(v.data()), 0, v.data()});
  float norm = 0;
  for (int i = 0; i < 4; ++i) {
    normal(v.data(), product.data());
    norm = rms(product.data());
    if (!(norm > 0)) return 1;
    for_each(device, size, batch, fista::Disturb{product.data(), 1 / norm, 0, v.data()});
  }
  return norm;
}

std::vector<CgOutcome> Fista::solve(const Complex* b, float largest, Complex* x) const {
  Buffer<Complex> y(device, size * batch);
  Buffer<Complex> work(device, y.size());
  Buffer<Complex> next(device, y.size());
  MomentLog log(device, size, batch, ask_every);
  log.add(b);
  const std::vector<vector::Moments> right = log.take();

  std::vector<CgOutcome> outcomes;
  // Returns false if the steps grew.
  const auto iterate = [&](float step) {
    outcomes.assign(batch, {});
    device.zero(x, y.bytes());
    y.zero();
    double least = INFINITY;
    double t = 1;
    double last = INFINITY;
    for (int done = 0; done < stop.iterations;) {
      done == 0 ? work.zero() : normal(y.data(), work.data());
      for_each(device, size, batch, fista::Descend{y.data(), b, step, work.data()});
      shrink(work.data(), step * continuation(done), next.data());
      const double before = std::exchange(t, (1 + std::sqrt(1 + 4 * t * t)) / 2);
      for_each(device, size, batch, fista::Advance{static_cast<float>((before - 1) / t), next.data(), x, y.data()});
      log.add(next.data());
      if (on_iteration) on_iteration(done + 1);
      if (++done % ask_every != 0 && done < stop.iterations) continue;

      const std::vector<vector::Moments> steps = log.take();
      double total = 0;
      for (Index i = 0; i < std::ssize(steps); ++i) {
        const double first = right[i % batch].second;
        outcomes[i % batch].residuals.push_back(
            first > 0 ? static_cast<float>(std::sqrt(steps[i].second / first) / step) : 0);
        if (i >= std::ssize(steps) - batch) total += steps[i].second;
      }
      const float worst =
          std::ranges::max(outcomes, {}, [](const CgOutcome& o) { return o.residuals.back(); }).residuals.back();
      // Far down, rounding and inexact proximal steps make the residual wander.
      if (!(total <= 9 * least || worst < 1e-3F)) return false;
      // Momentum would keep the errors of an inexact proximal step swinging, so it starts anew when the steps grow.
      if (total > std::exchange(last, total)) t = 1;
      least = std::min(least, total);
      if (stop.tolerance > 0 && worst <= stop.tolerance && continuation(done) < 1.1F) break;
    }
    return true;
  };
  for (int attempt = 0; attempt < 6; ++attempt, largest *= 1.5F) {
    if (iterate(1 / largest)) return outcomes;
  }
  for (CgOutcome& outcome : outcomes) outcome.indefinite = true;
  return outcomes;
}

}  // namespace mrirecon
