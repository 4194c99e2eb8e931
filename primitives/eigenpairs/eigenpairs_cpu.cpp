#include <omp.h>

#include <algorithm>
#include <vector>

#include "primitives/core/buffer.hpp"
#include "primitives/core/simd.hpp"
#include "primitives/eigenpairs/eigenpairs.hpp"

namespace mrirecon {
namespace {

/// One matrix, its columns padded to whole vectors, with room for two vectors after it.
template <int Lanes>
class PowerIteration {
  using Vector = simd::Complexes<Lanes>;

 public:
  PowerIteration(const Complex* matrix, int order, float* scratch)
      : order_(order),
        height_(ceil_div(order, Lanes)),
        matrix_(reinterpret_cast<Vector*>(scratch)),
        vector_(matrix_ + order * height_),
        product_(vector_ + height_) {
    for (Index column = 0; column < order; ++column) load(matrix + column * order, matrix_ + column * height_);
  }

  /// Finds the largest pair that is left, and takes it out of the matrix. `largest` is 0 for the first.
  float take_pair(const Complex* start, float largest, Complex* vector) {
    load(start, vector_);
    float value = 0;
    for (int iteration = 0; iteration < Eigenpairs::max_iterations; ++iteration) {
      multiply();
      value = dot(vector_, product_);
      const float length = std::sqrt(dot(product_, product_));
      const float limit = Eigenpairs::tolerance * std::max(largest, value);
      if (!(length > Eigenpairs::tolerance * largest)) break;
      simd::Floats<Lanes> misfit{};
      for (Index i = 0; i < height_; ++i) {
        const Vector difference = product_[i] - vector_[i] * value;
        misfit += difference.re * difference.re + difference.im * difference.im;
        vector_[i] = product_[i] * (1 / length);
      }
      if (simd::sum<Lanes>(misfit) <= limit * limit) break;
    }
    for (Index column = 0; column < order_; ++column) {
      vector[column] = element(column);
      for (Index i = 0; i < height_; ++i)
        matrix_[column * height_ + i] -= times_conj(vector_[i], vector[column] * value);
    }
    return value;
  }

 private:
  void load(const Complex* from, Vector* to) const {
    for (Index i = 0; i < height_; ++i) to[i] = simd::load_some<Lanes>(from + i * Lanes, order_ - i * Lanes);
  }

  [[nodiscard]] Complex element(Index row) const {
    const auto* floats = reinterpret_cast<const float*>(vector_ + row / Lanes) + row % Lanes;
    return {floats[0], floats[Lanes]};
  }

  void multiply() {
    for (Index i = 0; i < height_; ++i) {
      Vector sum{};
      for (Index column = 0; column < order_; ++column) sum += matrix_[column * height_ + i] * element(column);
      product_[i] = sum;
    }
  }

  [[nodiscard]] float dot(const Vector* a, const Vector* b) const {
    simd::Floats<Lanes> sum{};
    for (Index i = 0; i < height_; ++i) sum += a[i].re * b[i].re + a[i].im * b[i].im;
    return simd::sum<Lanes>(sum);
  }

  Index order_;
  Index height_;
  Vector* matrix_;
  Vector* vector_;
  Vector* product_;
};

class PowerOnCpu final : public Eigenpairs {
 public:
  PowerOnCpu(Device& device, const Spec& spec)
      : spec_(spec),
        threads_(omp_get_max_threads()),
        scratch_floats_(floats_for(spec)),
        scratch_(device, scratch_floats_ * threads_) {
    for (int pair = 0; pair < spec.pairs; ++pair) {
      for (int row = 0; row < spec.order; ++row) {
        starts_.push_back(start(row, pair) * (1 / std::sqrt(static_cast<float>(spec.order))));
      }
    }
  }

  static Index floats_for(const Spec& spec) { return 32 * ceil_div(spec.order, 16) * (spec.order + 2); }
  static Footprint outline(Device& /*device*/, const Spec& spec) {
    return held<float>(floats_for(spec) * omp_get_max_threads());
  }

  void solve(const Complex* matrices, Index count, float* values, Complex* vectors) override {
    const Index order = spec_.order;
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads_)
    for (Index matrix = 0; matrix < count; ++matrix) {
      float* scratch = scratch_.data() + scratch_floats_ * omp_get_thread_num();
      simd::dispatch([&]<int Lanes>() {
        PowerIteration<Lanes> iteration(matrices + matrix * order * order, spec_.order, scratch);
        const Index first = matrix * spec_.pairs;
        for (Index pair = 0; pair < spec_.pairs; ++pair) {
          values[first + pair] = iteration.take_pair(starts_.data() + pair * order, pair == 0 ? 0 : values[first],
                                                     vectors + (first + pair) * order);
        }
      });
    }
  }

 private:
  Spec spec_;
  int threads_;
  Index scratch_floats_;
  Buffer<float> scratch_;
  std::vector<Complex> starts_;
};

}  // namespace

std::unique_ptr<Eigenpairs> plan_eigenpairs(Device& device, const Eigenpairs::Spec& spec) {
  return select<Eigenpairs>(device, spec, {{"power", construct<Eigenpairs, PowerOnCpu>}});
}

Footprint eigenpairs_footprint(Device& device, const Eigenpairs::Spec& spec) {
  return outline_of<Eigenpairs>(device, spec, {{"power", construct<Eigenpairs, PowerOnCpu>}});
}

}  // namespace mrirecon
