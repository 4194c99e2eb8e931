#include "support/reference.hpp"

#include <numbers>

namespace mrirecon::test {
namespace {

Exact turn(double turns) { return std::polar(1.0, 2 * std::numbers::pi * turns); }

/// exp(-2 pi i k . x) at every voxel.
ExactVector plane_wave(const Shape& shape, const KPoint& k) {
  ExactVector wave{1};
  for (int axis = 0; axis < 3; ++axis) {
    ExactVector longer;
    for (Index x = -(shape[axis] / 2); x < shape[axis] - shape[axis] / 2; ++x) {
      const Exact factor = turn(-double{k[axis]} * static_cast<double>(x));
      for (const Exact& value : wave) longer.push_back(value * factor);
    }
    wave = std::move(longer);
  }
  return wave;
}

}  // namespace

std::vector<float> Random::reals(Index count, float low, float high) {
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(low, high)(engine_);
  return values;
}

std::vector<Complex> Random::complexes(Index count) {
  std::normal_distribution<float> normal;
  std::vector<Complex> values(count);
  for (Complex& value : values) value = {normal(engine_), normal(engine_)};
  return values;
}

std::vector<KPoint> Random::points(Index count) {
  std::uniform_real_distribution<float> uniform(-0.5, 0.5);
  std::vector<KPoint> values(count);
  for (KPoint& value : values) value = {uniform(engine_), uniform(engine_), uniform(engine_)};
  return values;
}

ExactVector exact(std::span<const Complex> values) {
  ExactVector result;
  for (const Complex& value : values) result.emplace_back(value.re, value.im);
  return result;
}

std::vector<Complex> rounded(const ExactVector& values) {
  std::vector<Complex> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    result[i] = {static_cast<float>(values[i].real()), static_cast<float>(values[i].imag())};
  }
  return result;
}

double relative_error(std::span<const Complex> values, const ExactVector& reference) {
  if (values.size() != reference.size()) return INFINITY;
  double error = 0;
  double total = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    error += std::norm(Exact(values[i].re, values[i].im) - reference[i]);
    total += std::norm(reference[i]);
  }
  return std::sqrt(error / total);
}

Exact inner_product(std::span<const Complex> a, std::span<const Complex> b) {
  Exact sum;
  for (std::size_t i = 0; i < a.size(); ++i) sum += Exact(a[i].re, -a[i].im) * Exact(b[i].re, b[i].im);
  return sum;
}

void direct_dft(ExactVector& data, Index inner, Index length, int sign) {
  ExactVector roots(length);
  for (Index i = 0; i < length; ++i) roots[i] = turn(static_cast<double>(sign * i) / static_cast<double>(length));
  ExactVector result(data.size());
  for (Index block = 0; block < std::ssize(data); block += inner * length) {
    for (Index k = 0; k < length; ++k) {
      for (Index n = 0; n < length; ++n) {
        const Exact root = roots[k * n % length];
        for (Index i = block; i < block + inner; ++i) result[i + k * inner] += data[i + n * inner] * root;
      }
    }
  }
  data = std::move(result);
}

ExactVector direct_forward(const Shape& shape, std::span<const KPoint> points, const ExactVector& images) {
  const std::size_t size = voxels(shape);
  ExactVector samples(images.size() / size * points.size());
  for (std::size_t m = 0; m < points.size(); ++m) {
    const ExactVector wave = plane_wave(shape, points[m]);
    for (std::size_t c = 0; c < images.size() / size; ++c) {
      for (std::size_t n = 0; n < size; ++n) samples[c * points.size() + m] += images[c * size + n] * wave[n];
    }
  }
  return samples;
}

ExactVector direct_adjoint(const Shape& shape, std::span<const KPoint> points, const ExactVector& samples) {
  const std::size_t size = voxels(shape);
  ExactVector images(samples.size() / points.size() * size);
  for (std::size_t m = 0; m < points.size(); ++m) {
    const ExactVector wave = plane_wave(shape, points[m]);
    for (std::size_t c = 0; c < images.size() / size; ++c) {
      for (std::size_t n = 0; n < size; ++n) images[c * size + n] += samples[c * points.size() + m] * conj(wave[n]);
    }
  }
  return images;
}

}  // namespace mrirecon::test
