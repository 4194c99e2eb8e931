#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::fingerprint {

/// One pulse, and the times from it to its echo and to the next pulse.
struct Pulse {
  float cosine;
  float sine;
  float echo_ms;
  float repetition_ms;
};

/// Over the entries: the signal of FISP by extended phase graphs (Weigel, J. Magn. Reson. Imaging 41:266, 2015). All
/// pulses have one phase, so every state is real.
struct Simulate {
  /// Higher orders take twice as many repetitions to come back, and have then decayed or been spread thin.
  static constexpr int orders = 96;

  const Pulse* pulses;
  int count;
  /// From a perfect inversion to the first pulse. It is negative without one.
  float inversion_ms;
  const float* t1_ms;
  const float* t2_ms;
  /// [entry][pulse]
  Complex* signals;

  MRIRECON_HD void operator()(const Site& site) const {
    const float t1 = t1_ms[site.x];
    const float t2 = t2_ms[site.x];
    // The transverse states of orders k and -k, and the longitudinal one.
    float rising[orders + 1] = {};
    float falling[orders + 1] = {};
    float stored[orders] = {inversion_ms < 0 ? 1 : 1 - 2 * expf(-inversion_ms / t1)};
    float next[orders];
    for (int t = 0; t < count; ++t) {
      const Pulse pulse = pulses[t];
      const float kept = expf(-pulse.repetition_ms / t2);
      const float unrecovered = expf(-pulse.repetition_ms / t1);
      const float echo = pulse.cosine * rising[0] + pulse.sine * stored[0];
      signals[site.x * count + t] = {echo * expf(-pulse.echo_ms / t2), 0};
      for (int k = 0; k < orders; ++k) {
        const float mean = (rising[k] + falling[k]) / 2;
        const float half = (rising[k] - falling[k]) / 2;
        const float turned = pulse.cosine * mean + pulse.sine * stored[k];
        // The small term keeps states that have died away from becoming denormal, which is slow.
        stored[k] = (pulse.cosine * stored[k] - pulse.sine * mean) * unrecovered + 1e-20F;
        next[k] = (turned + half) * kept + 1e-20F;
        falling[k] = (turned - half) * kept + 1e-20F;
      }
      stored[0] += 1 - unrecovered;
      for (int k = 0; k < orders; ++k) {
        rising[k + 1] = next[k];
        falling[k] = falling[k + 1];
      }
      rising[0] = falling[0];
    }
  }
};

/// Over the voxels: the entry that the coefficients are most like, refined between the entries of a grid.
struct Match {
  static constexpr int most_coefficients = 16;

  /// [row][column][coefficient], and the logarithms of T1 and T2 of each entry.
  const Complex* entries;
  const float* logarithms;
  int columns;
  int rows;
  int coefficients;
  /// The entries that are searched, and their coefficients at a norm of 1.
  const int* searched;
  const Complex* normalised;
  int searches;
  /// [coefficient][voxel]
  const Complex* images;
  Index size;
  float least_power;
  float noise_power;
  /// [T1, T2, M0, residual][voxel]
  float* maps;

  /// The cubic of Catmull and Rom, and its slope, for the four entries around a place. It is straight at the ends.
  struct Taps {
    int first;
    float weights[4];
    float slopes[4];

    MRIRECON_HD Taps(float place, int extent)
        : first(static_cast<int>(fminf(place, fmaxf(static_cast<float>(extent - 2), 0))) - 1) {
      const float u = place - static_cast<float>(first + 1);
      const float cubics[4][4] = {{0, -0.5F, 1, -0.5F}, {1, 0, -2.5F, 1.5F}, {0, 0.5F, 2, -1.5F}, {0, 0, -0.5F, 0.5F}};
      const bool is_inner = first >= 0 && first + 3 < extent;
      for (int i = 0; i < 4; ++i) {
        const float* c = cubics[i];
        const float side = i == 1 ? -1.0F : i == 2 ? 1.0F : 0.0F;
        weights[i] = is_inner ? c[0] + u * (c[1] + u * (c[2] + u * c[3])) : c[0] + side * u;
        slopes[i] = is_inner ? c[1] + u * (2 * c[2] + u * 3 * c[3]) : extent > 1 ? side : 0;
      }
    }
  };

  /// The interpolated signal and its two slopes as [3][coefficient], and the two logarithms.
  MRIRECON_HD void interpolate(float column, float row, Complex (*curves)[most_coefficients], float* times) const {
    const Taps across(column, columns);
    const Taps down(row, rows);
    for (int k = 0; k < coefficients; ++k) curves[0][k] = curves[1][k] = curves[2][k] = {0, 0};
    times[0] = times[1] = 0;
    for (int tap = 0; tap < 16; ++tap) {
      const int i = tap % 4;
      const int j = tap / 4;
      if (across.first + i < 0 || across.first + i >= columns || down.first + j < 0 || down.first + j >= rows) continue;
      const Index entry = (down.first + j) * columns + across.first + i;
      const float weights[3] = {across.weights[i] * down.weights[j], across.slopes[i] * down.weights[j],
                                across.weights[i] * down.slopes[j]};
      for (int k = 0; k < coefficients; ++k) {
        for (int part = 0; part < 3; ++part) curves[part][k] += entries[entry * coefficients + k] * weights[part];
      }
      for (int time = 0; time < 2; ++time) times[time] += logarithms[2 * entry + time] * weights[0];
    }
  }

  [[nodiscard]] MRIRECON_HD Complex inner(const Complex* a, const Complex* b) const {
    Complex sum{0, 0};
    for (int k = 0; k < coefficients; ++k) sum += times_conj(b[k], a[k]);
    return sum;
  }

  MRIRECON_HD void operator()(const Site& site) const {
    Complex x[most_coefficients] = {};
    for (int k = 0; k < coefficients; ++k) x[k] = images[k * size + site.x];
    const float total = inner(x, x).re;
    for (int map = 0; map < 4; ++map) maps[map * size + site.x] = 0;
    if (!(total > least_power)) return;
    int best = 0;
    float most = -1;
    for (int i = 0; i < searches; ++i) {
      const float likeness = power(inner(normalised + Index{i} * coefficients, x));
      best = likeness > most ? searched[i] : best;
      most = fmaxf(most, likeness);
    }

    // Gauss-Newton steps on the place in the grid, with the amplitude projected out.
    const int best_row = best / columns;
    auto column = static_cast<float>(best % columns);
    auto row = static_cast<float>(best_row);
    float least = INFINITY;
    for (int round = 0; round < (rows > 1 ? 8 : 1); ++round) {
      Complex curves[3][most_coefficients];
      float times[2];
      interpolate(column, row, curves, times);
      const float norm = inner(curves[0], curves[0]).re;
      const Complex amplitude = inner(curves[0], x) * (1 / norm);
      for (int part = 1; part < 3; ++part) {
        const Complex along = inner(curves[0], curves[part]) * (1 / norm);
        for (int k = 0; k < coefficients; ++k) curves[part][k] = (curves[part][k] - curves[0][k] * along) * amplitude;
      }
      for (int k = 0; k < coefficients; ++k) curves[0][k] = x[k] - curves[0][k] * amplitude;
      if (const float left = inner(curves[0], curves[0]).re; left < least) {
        least = left;
        maps[site.x] = expf(times[0]);
        maps[size + site.x] = expf(times[1]);
        maps[2 * size + site.x] = sqrtf(power(amplitude));
        maps[3 * size + site.x] = sqrtf(fmaxf(left - noise_power, 0) / total);
      }
      const float a = inner(curves[1], curves[1]).re / total;
      const float b = inner(curves[1], curves[2]).re / total;
      const float c = inner(curves[2], curves[2]).re / total;
      const float p = inner(curves[1], curves[0]).re / total;
      const float q = inner(curves[2], curves[0]).re / total;
      const float determinant = a * c * 1.001F - b * b;
      if (!(determinant > 0)) break;
      const auto moved = [](float place, float step, int extent) {
        return fminf(fmaxf(place + fminf(fmaxf(step, -2), 2), 0), static_cast<float>(extent - 1));
      };
      column = moved(column, (c * p - b * q) / determinant, columns);
      row = moved(row, (a * q - b * p) / determinant, rows);
    }
  }
};

}  // namespace mrirecon::fingerprint
