#include "primitives/algebra/elementary.hpp"

#include "primitives/algebra/algebra_bodies.hpp"
#include "primitives/algebra/node.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/core/simd.hpp"
#include "primitives/fft/fft.hpp"

namespace mrirecon {
namespace {

class DiagonalNode final : public OperatorNode {
 public:
  DiagonalNode(Device& on, const Axes& axes, const float* weights, Index period, float gain)
      : OperatorNode(on, axes, axes), weights_(weights), period_(period), gain_(gain) {}

  void apply(const Application& a) const override {
    const Index items = domain.elements() / period_;
    a.add ? for_each(device, period_, items, algebra::MultiplyByWeights<true>{weights_, gain_, a.in, a.out})
          : for_each(device, period_, items, algebra::MultiplyByWeights<false>{weights_, gain_, a.in, a.out});
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

 private:
  const float* weights_;
  Index period_;
  float gain_;
};

/// The inside of a row has no border to mind, so the CPU takes it in vectors.
void roughness_by_rows(const algebra::Roughness& body, Index items) {
  const Shape& shape = body.shape;
  const Index rows = shape.y * shape.z;
#pragma omp parallel for if (voxels(shape) * items > 32768)
  for (Index row = 0; row < items * rows; ++row) {
    const Index y = row % shape.y;
    const Index z = row % rows / shape.y;
    const auto at_voxel = [&](Index x) { body({x, y, z, row / rows, row % rows * shape.x + x, row * shape.x + x}); };
    const Shape behind{1, y > 0 ? shape.x : 0, z > 0 ? shape.x * shape.y : 0};
    const Shape ahead{1, y + 1 < shape.y ? shape.x : 0, z + 1 < shape.z ? shape.x * shape.y : 0};
    at_voxel(0);
    Index x = 1;
    simd::dispatch([&]<int Lanes> {
      const algebra::Roughness own = body;
      const float strength = own.strengths[row / rows];
      const auto load = [](const Complex* from) {
        simd::Floats<Lanes> values;
        simd::load<Lanes>(values, from);
        return values;
      };
      for (; x + Lanes / 2 < own.shape.x; x += Lanes / 2) {
        const Complex* in = own.x + row * own.shape.x + x;
        Complex* out = own.y + row * own.shape.x + x;
        const auto here = load(in);
        auto sum = here * own.shift;
        for (int axis = 0; axis < 3; ++axis)
          sum += ((here - load(in - behind[axis])) + (here - load(in + ahead[axis]))) * own.weights[axis];
        simd::store<Lanes>(out, own.adds ? load(out) + sum * strength : sum * strength);
      }
    });
    for (; x < shape.x; ++x) at_voxel(x);
  }
}

class RoughnessNode final : public OperatorNode {
 public:
  RoughnessNode(Device& on, const Axes& axes, const algebra::Roughness& body, std::vector<float> strengths)
      : OperatorNode(on, axes, axes),
        body_(body),
        strengths_(std::make_shared<Uploaded<float>>(on, std::move(strengths))) {
    resources = {strengths_};
  }

  void apply(const Application& a) const override {
    const algebra::Roughness body{body_.shape, strengths_->data(), body_.weights, body_.shift, a.add, a.in, a.out};
    const Index items = domain.elements() / voxels(body.shape);
    device.is_cpu() ? roughness_by_rows(body, items) : for_each(device, body.shape, items, body);
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

 private:
  algebra::Roughness body_;
  std::shared_ptr<Uploaded<float>> strengths_;
};

class FftNode final : public OperatorNode {
 public:
  FftNode(Device& on, const Shape& shape)
      : OperatorNode(on, Axes::of(shape), Axes::of(shape)), plan_(std::make_shared<Transform>(on, shape)) {
    resources = {plan_};
  }

  void apply(const Application& a) const override {
    device.copy(a.out, a.in, domain.elements() * sizeof(Complex));
    plan_->fft->execute(a.out, a.side == Side::forward ? Direction::forward : Direction::inverse);
  }

 private:
  struct Transform final : Resource {
    Transform(Device& on, const Shape& shape) : device(on), spec(volume_transform(shape, 1)) {}
    [[nodiscard]] Footprint footprint() const override { return fft_footprint(device, spec); }
    void build() override { fft = plan_fft(device, spec); }

    Device& device;
    Fft::Spec spec;
    std::unique_ptr<Fft> fft;
  };

  std::shared_ptr<Transform> plan_;
};

/// The kernel turned about its centre and conjugated. An even extent grows by one, to keep the centre where it is.
Convolution::Spec adjoint_of(const Convolution::Spec& spec) {
  const Shape kernel{spec.kernel.x | 1, spec.kernel.y | 1, spec.kernel.z | 1};
  std::vector<Complex> taps(voxels(kernel));
  for (Index i = 0; i < voxels(spec.kernel); ++i) {
    const Shape at = position_in(spec.kernel, i);
    taps[taps.size() - 1 - flat_index(kernel, at.x, at.y, at.z)] = {spec.taps[i].re, -spec.taps[i].im};
  }
  return {spec.shape, true, kernel, std::move(taps)};
}

/// This and the sparse product are made from the caller's arrays, and so are planned at once.
class ConvolutionNode final : public OperatorNode {
 public:
  ConvolutionNode(Device& on, const Convolution::Spec& spec)
      : OperatorNode(on, Axes::of(spec.shape), Axes::of(spec.shape)),
        forward_(plan_convolution(on, spec)),
        adjoint_(plan_convolution(on, adjoint_of(spec))) {}

  void apply(const Application& a) const override {
    (a.side == Side::forward ? forward_ : adjoint_)->apply(&a.in->re, &a.out->re);
  }

 private:
  std::unique_ptr<Convolution> forward_;
  std::unique_ptr<Convolution> adjoint_;
};

struct SparsePlans {
  SparsePlans(Device& device, CsrMatrix given)
      : matrix(std::move(given)),
        flipped(transposed(device, matrix)),
        forward(plan_sparse_product(device, {&matrix})),
        adjoint(plan_sparse_product(device, {&flipped})) {}

  CsrMatrix matrix;
  CsrMatrix flipped;
  std::unique_ptr<SparseProduct> forward;
  std::unique_ptr<SparseProduct> adjoint;
};

class SparseNode final : public OperatorNode {
 public:
  SparseNode(Device& on, const std::shared_ptr<SparsePlans>& plans, Index vectors)
      : OperatorNode(on, {{"column", plans->matrix.columns}, {"vector", vectors}},
                     {{"row", plans->matrix.rows}, {"vector", vectors}}),
        plans_(plans) {}

  void apply(const Application& a) const override {
    (a.side == Side::forward ? plans_->forward : plans_->adjoint)
        ->multiply(a.in, a.out, domain.extent("vector"), 1, a.add);
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

  [[nodiscard]] LinearOperator part(std::string_view axis, Index first, Index count) const override {
    return axis == "vector" ? make_operator<SparseNode>(device, plans_, count) : OperatorNode::part(axis, first, count);
  }

 private:
  std::shared_ptr<SparsePlans> plans_;
};

class IdentityNode final : public OperatorNode {
 public:
  using OperatorNode::OperatorNode;

  void apply(const Application& a) const override { device.copy(a.out, a.in, domain.elements() * sizeof(Complex)); }
};

}  // namespace

LinearOperator identity(Device& device, const Axes& axes) { return make_operator<IdentityNode>(device, axes, axes); }

LinearOperator diagonal(Device& device, const Axes& axes, const float* weights, Index period, float gain) {
  return make_operator<DiagonalNode>(device, axes, weights, period, gain);
}

LinearOperator roughness(Device& device, const Axes& axes, const Shape& shape, std::vector<float> strengths,
                         const Triple<float>& axis_weights, float shift) {
  return make_operator<RoughnessNode>(device, axes, algebra::Roughness{shape, nullptr, axis_weights, shift},
                                      std::move(strengths));
}

LinearOperator fft_operator(Device& device, const Shape& shape) { return make_operator<FftNode>(device, shape); }

LinearOperator convolution_operator(Device& device, const Convolution::Spec& spec) {
  return make_operator<ConvolutionNode>(device, spec);
}

LinearOperator sparse_operator(Device& device, CsrMatrix matrix, Index vectors) {
  return make_operator<SparseNode>(device, std::make_shared<SparsePlans>(device, std::move(matrix)), vectors);
}

}  // namespace mrirecon
