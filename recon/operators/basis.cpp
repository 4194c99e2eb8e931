#include "recon/operators/basis.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "recon/operators/basis_bodies.hpp"
#include "recon/operators/coils.hpp"

namespace mrirecon {
namespace {

/// The basis, and the frame of each sample, on the device.
class SampledBasis final : public Resource {
 public:
  SampledBasis(std::shared_ptr<Fourier> of, Curves curves) : transform(std::move(of)), basis(std::move(curves)) {}

  [[nodiscard]] Footprint footprint() const override {
    return held<Complex>(std::ssize(basis.values)) + held<std::uint16_t>(transform->sampling().size());
  }
  [[nodiscard]] subspace::Table table() const {
    return {values_.data(), basis.frames, basis.count(), contrasts_.data()};
  }

  const std::shared_ptr<Fourier> transform;
  const Curves basis;

 private:
  void build() override {
    values_ = to_device(transform->device(), basis.values);
    contrasts_ = to_device(transform->device(), transform->sampling().contrasts);
  }

  Buffer<Complex> values_;
  Buffer<std::uint16_t> contrasts_;
};

/// From the samples that each coefficient's image would give, to those of the frames that were acquired.
class BasisNode final : public OperatorNode {
 public:
  BasisNode(const std::shared_ptr<SampledBasis>& sampled, const Axes& samples)
      : OperatorNode(sampled->transform->device(), samples.with(axis::coefficient, sampled->basis.count()), samples),
        sampled_(sampled) {
    resources = {sampled};
  }

  void apply(const Application& a) const override {
    const Index size = range.extent(axis::sample);
    const Index channels = range.extent(axis::coil);
    a.side == Side::forward
        ? for_each(device, size, channels, subspace::Expand{sampled_->table(), range.elements(), a.in, a.out})
        : for_each(device, size, channels, subspace::Project{sampled_->table(), range.elements(), a.in, a.out});
  }

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    if (along != axis::coil) return OperatorNode::part(along, first, count);
    return make_operator<BasisNode>(sampled_, range.with(axis::coil, count));
  }

 private:
  std::shared_ptr<SampledBasis> sampled_;
};

/// Entry (k, l) is the kernel of the samples weighted by conj(B[k]) B[l] (Tamir et al., Magn. Reson. Med. 77:180,
/// 2017).
class BasisKernels final : public ToeplitzKernels {
 public:
  BasisKernels(const std::shared_ptr<SampledBasis>& sampled, const std::shared_ptr<FieldModel>& field)
      : sampled_(*sampled), transform_(*sampled->transform), field_(field) {
    describe_kernels(*this, sampled->transform);
    const bool is_real = std::ranges::all_of(sampled->basis.values, [](Complex value) { return value.im == 0; });
    mixing = is_real ? Mixing::symmetric : Mixing::hermitian;
    resources.push_back(sampled);
    if (!field) return;
    terms = field->toeplitz_terms();
    phases = field->toeplitz_phases();
    resources.push_back(field);
  }

  void load(Toeplitz& plan, Index /*first*/) override {
    const Fourier::KernelMaker make = transform_.kernel_maker(plan.grid());
    Buffer<float> factors(transform_.device(), transform_.sampling().size());
    const auto load_part = [&](int row, int column, bool is_imaginary) {
      const Fourier::KernelMaker weighted = [&](const float* further) {
        for_each(transform_.device(), factors.size(), 1,
                 subspace::PairFactors{sampled_.table(), row, column, is_imaginary, further, factors.data()});
        return make(factors.data());
      };
      const Index number = is_imaginary ? matrix().imaginary(row, column) : KernelMatrix::real(row, column);
      const auto take = [&](Index term, const float* kernel) { plan.set_kernel(number * terms + term, kernel); };
      field_ ? field_->make_kernels(transform_, weighted, take) : take(0, weighted(nullptr));
    };
    for (int row = 0; row < matrix().items; ++row) {
      for (int column = 0; column <= row; ++column) {
        load_part(row, column, false);
        if (column < row && mixing == Mixing::hermitian) load_part(row, column, true);
      }
    }
  }

  [[nodiscard]] Footprint loading_footprint(const Shape& grid) const override {
    const Footprint one =
        field_ ? field_->kernels_footprint(transform_, grid) : transform_.kernel_footprint(grid).applied(1);
    return (held<float>(transform_.sampling().size()) + one.repeated(matrix().kernels())).released();
  }

 private:
  [[nodiscard]] KernelMatrix matrix() const { return {static_cast<int>(sampled_.basis.count()), mixing}; }

  const SampledBasis& sampled_;
  Fourier& transform_;
  std::shared_ptr<FieldModel> field_;
};

/// An operator with a faster normal form than its factors know.
class WithNormalNode final : public OperatorNode {
 public:
  WithNormalNode(const LinearOperator& a, std::function<LinearOperator()> normal)
      : OperatorNode(a.device(), a.domain(), a.range()), normal_(std::move(normal)) {
    children = {a};
  }

  void apply(const Application& a) const override { children[0].node().apply(a); }
  [[nodiscard]] bool adds(Side side) const override { return children[0].node().adds(side); }
  [[nodiscard]] Index scratch(Side side, bool add) const override { return children[0].node().scratch(side, add); }
  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    return children[0].part(along, first, count);
  }
  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    return middle == nullptr ? std::optional(normal_()) : std::nullopt;
  }

 private:
  std::function<LinearOperator()> normal_;
};

}  // namespace

LinearOperator in_subspace(const std::shared_ptr<Fourier>& transform, const std::shared_ptr<FieldModel>& field,
                           const Complex* maps, Index channels, const Curves& basis) {
  Device& device = transform->device();
  const auto sampled = std::make_shared<SampledBasis>(transform, basis);
  const LinearOperator one = with_off_resonance(fourier(transform, channels, Weighted::yes), field) *
                             coils(device, transform->sampling().shape, maps, channels);
  LinearOperator model = make_operator<BasisNode>(sampled, one.range()) * loop(axis::coefficient, basis.count(), one);
  if (!is_toeplitz(transform->settings().method) || (field && field->toeplitz_terms() == 0)) return model;
  return make_operator<WithNormalNode>(model, [=, &device, images = model.domain()] {
    return mixed_toeplitz_operator(device, std::make_shared<BasisKernels>(sampled, field), maps, channels, images);
  });
}

}  // namespace mrirecon
