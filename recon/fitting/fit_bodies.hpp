#pragma once

#include "primitives/core/site.hpp"
#include "recon/fitting/models.hpp"

namespace mrirecon::relaxometry {

/// The normal equations of a least-squares problem at one point.
template <int N>
struct Equations {
  float matrix[N][N];
  float right[N];
  float cost;

  /// Solves the first `Size` of them for `x`, in place, with the diagonal raised by a share of itself.
  template <int Size>
  MRIRECON_HD void solve(float damping, float* x) const {
    float a[Size][Size];
    for (int i = 0; i < Size; ++i) {
      for (int j = 0; j < Size; ++j) a[i][j] = i == j ? matrix[i][i] * (1 + damping) + 1e-30F : matrix[i][j];
    }
    for (int pivot = 0; pivot < Size; ++pivot) {
      for (int i = 0; i < Size; ++i) {
        if (i == pivot) continue;
        const float share = a[i][pivot] / a[pivot][pivot];
        for (int j = pivot; j < Size; ++j) a[i][j] -= share * a[pivot][j];
        x[i] -= share * x[pivot];
      }
    }
    for (int i = 0; i < Size; ++i) x[i] /= a[i][i];
  }
};

/// The complex samples of one voxel, as real ones.
struct Curve {
  const Complex* first;
  Index stride;
  float gain;
  /// They are projected onto this phase. If it is 0 they are magnitudes, and negative before `crossing`.
  Complex phase;
  float crossing;

  [[nodiscard]] MRIRECON_HD Complex sample(int i) const { return first[i * stride] * gain; }
  [[nodiscard]] MRIRECON_HD float at(int i, float time) const {
    if (power(phase) > 0) return times_conj(sample(i), phase).re;
    return time < crossing ? -sqrtf(power(sample(i))) : sqrtf(power(sample(i)));
  }
};

/// Fits a model to each voxel by Levenberg and Marquardt's method, from the best of a few rates. Samples are scaled to
/// about 1, and times to run from 0 to 1.
template <class Model>
struct Fit {
  static constexpr int size = Model::parameters;
  static constexpr int rate = size - 1;

  Model model;
  /// [sample][voxel]
  const Complex* images;
  Index voxels;
  float gain;
  const float* times;
  int samples;
  float delay;
  float span_ms;
  float slowest;
  float fastest;
  /// What some sample must pass, squared.
  float least_power;
  /// [time, M0, residual, standard error][voxel]
  float* maps;

  struct Point {
    float p[size];
    Equations<size> equations;
  };

  MRIRECON_HD void evaluate(const Model& used, const Curve& curve, Point& point) const {
    Equations<size> sums{};
    for (int i = 0; i < samples; ++i) {
      float gradient[size];
      const float residual = curve.at(i, times[i]) - used.signal(point.p, times[i], gradient);
      sums.cost += residual * residual;
      for (int a = 0; a < size; ++a) {
        sums.right[a] += gradient[a] * residual;
        for (int b = 0; b < size; ++b) sums.matrix[a][b] += gradient[a] * gradient[b];
      }
    }
    point.equations = sums;
  }

  [[nodiscard]] MRIRECON_HD float bounded(float value) const { return fminf(fmaxf(value, slowest), fastest); }

  /// The amplitudes that suit a rate best, if there were no noise. Only the cost of the equations holds.
  [[nodiscard]] MRIRECON_HD Point project(const Curve& curve, float fixed_rate) const {
    Model plain = model;
    plain.noise = 0;
    Point point{};
    point.p[rate] = fixed_rate;
    evaluate(plain, curve, point);
    for (int a = 0; a < rate; ++a) point.p[a] = point.equations.right[a];
    point.equations.template solve<rate>(1e-7F, point.p);
    for (int a = 0; a < rate; ++a) point.equations.cost -= point.p[a] * point.equations.right[a];
    return point;
  }

  [[nodiscard]] MRIRECON_HD Point minimise(const Curve& curve) const {
    Point best = project(curve, bounded(0.3F));
    for (int i = 0, guess = 1; i < 5 && guess < 3 * fastest; ++i, guess *= 3) {
      const Point other = project(curve, bounded(static_cast<float>(guess)));
      if (other.equations.cost < best.equations.cost) best = other;
    }
    evaluate(model, curve, best);
    float damping = 1e-4F;
    for (int iteration = 0; iteration < 40 && damping < 1e3F; ++iteration) {
      float step[size];
      for (int a = 0; a < size; ++a) step[a] = best.equations.right[a];
      best.equations.template solve<size>(damping, step);
      const float before = best.p[rate];
      const float wanted = before + step[rate];
      Point trial{};
      trial.p[rate] = bounded(fminf(fmaxf(wanted, before / 3), before * 3));
      if (trial.p[rate] != wanted) {
        for (int a = 0; a < rate; ++a)
          step[a] = best.equations.right[a] - best.equations.matrix[a][rate] * (trial.p[rate] - before);
        best.equations.template solve<rate>(damping, step);
      }
      float moved = fabsf(trial.p[rate] / before - 1);
      for (int a = 0; a < rate; ++a) {
        trial.p[a] = best.p[a] + step[a];
        moved = fmaxf(moved, fabsf(step[a]) / (fabsf(best.p[a]) + 1e-2F));
      }
      evaluate(model, curve, trial);
      // Near the minimum the cost changes by less than its rounding.
      const bool better = trial.equations.cost <= best.equations.cost * 1.0001F;
      if (better) best = trial;
      if (moved < 5e-5F) break;
      damping = better ? fmaxf(damping / 10, 1e-7F) : damping * 10;
    }
    return best;
  }

  /// Samples that lie on a line through 0 are projected onto it, which keeps their noise normal. Where the phase drifts
  /// between them, magnitudes are fitted with the weakest on either side of the null. If both fit, as three samples
  /// always do, the phase decides. If it drifts too far for that, `rival` becomes the other side's fit.
  [[nodiscard]] MRIRECON_HD Point minimise_signed(Curve curve, Point& rival) const {
    Complex squares{0, 0};
    float total = 0;
    int weakest = 0;
    int last = 0;
    for (int i = 0; i < samples; ++i) {
      squares += curve.sample(i) * curve.sample(i);
      total += power(curve.sample(i));
      if (power(curve.sample(i)) < power(curve.sample(weakest))) weakest = i;
      if (times[i] > times[last]) last = i;
    }
    const float across = (total - sqrtf(power(squares))) / 2;
    const float variance = model.noise * model.noise;
    const bool aligned = across <= static_cast<float>(2 * samples + 9) * variance + 1e-4F * total;
    const float angle = atan2f(squares.im, squares.re) / 2;
    if (aligned) curve.phase = {cosf(angle), sinf(angle)};
    const Complex turn = times_conj(curve.sample(weakest), curve.sample(last));
    Point best{};
    for (int side = 0; side < (aligned ? 1 : 2); ++side) {
      // The side that the phase speaks for comes first.
      curve.crossing = times[weakest] + ((side == 0) == (turn.re < 0) ? 1e-6F : 0);
      const Point point = minimise(curve);
      const float gained = best.equations.cost - point.equations.cost;
      const bool tied = side == 1 && fabsf(gained) <= (samples == size ? total : variance + 1e-7F * total);
      if (side == 0 || (!tied && gained > 0)) best = rival = point;
      if (tied && (across > 0.1F * total || fabsf(turn.im) > 2 * fabsf(turn.re))) rival = point;
    }
    return best;
  }

  MRIRECON_HD void operator()(const Site& site) const {
    const Curve curve{images + site.voxel, voxels, gain, {0, 0}, 0};
    float strongest = 0;
    for (int i = 0; i < samples; ++i) strongest = fmaxf(strongest, power(curve.sample(i)));
    float results[4] = {};
    if (strongest > least_power) {
      Point rival{};
      const Point best = Model::is_signed ? minimise_signed(curve, rival) : rival = minimise(curve);
      float gradient[size];
      const float other_time = model.relaxation_time(rival.p, delay, gradient);
      const float time = model.relaxation_time(best.p, delay, gradient);
      float spread[size];
      for (int a = 0; a < size; ++a) spread[a] = gradient[a];
      best.equations.template solve<size>(1e-7F, spread);
      float variance = 0;
      for (int a = 0; a < size; ++a) variance += gradient[a] * spread[a];
      const float scatter = samples > size ? best.equations.cost / static_cast<float>(samples - size) : 0;
      const bool stuck = best.p[rate] == slowest || best.p[rate] == fastest;
      const float doubt = stuck ? time : fabsf(time - other_time);
      const float error = fmaxf(sqrtf(variance * fmaxf(scatter, model.noise * model.noise)), doubt);
      // fminf and fmaxf also put a bound in the place of NaN.
      results[0] = fminf(fmaxf(time, 0), 1 / slowest) * span_ms;
      results[1] = fmaxf(model.m0(best.p, delay), 0) / gain;
      results[2] = sqrtf(fmaxf(best.equations.cost, 0) / static_cast<float>(samples)) / gain;
      results[3] = fminf(error, 1 / slowest) * span_ms;
    }
    for (int i = 0; i < 4; ++i) maps[i * voxels + site.voxel] = results[i];
  }
};

}  // namespace mrirecon::relaxometry
