#include "recon/imaging/shared_solve.hpp"

#include "primitives/algebra/node.hpp"

namespace mrirecon {
namespace {

class SummedNode final : public OperatorNode {
 public:
  SummedNode(const LinearOperator& own, int form, ChannelShare& share, Index channels)
      : OperatorNode(own.device(), own.domain(), own.range()), form_(form), share_(share), channels_(channels) {
    children = {own};
  }

  /// A normal form is its own adjoint.
  void apply(const Application& a) const override {
    std::vector<Complex> image = large_vector<Complex>(domain.elements());
    device.copy(image.data(), a.in, image.size() * sizeof(Complex));
    share_.ask(form_, image);
    children[0].node().apply({Side::forward, a.in, a.out, a.scratch});
    add_answers(device, share_, channels_, {a.out, image.size()});
  }

  [[nodiscard]] Index scratch(Side /*side*/, bool /*add*/) const override {
    return scratch_of(children[0].node(), Side::forward, false);
  }

 private:
  int form_;
  ChannelShare& share_;
  Index channels_;
};

}  // namespace

LinearOperator summed_over_processes(const LinearOperator& own, int form, ChannelShare& share, Index channels) {
  return make_operator<SummedNode>(own, form, share, channels);
}

void add_answers(Device& device, ChannelShare& share, Index channels, std::span<Complex> values) {
  std::vector<Complex> sum = large_vector<Complex>(std::ssize(values));
  device.copy(sum.data(), values.data(), values.size_bytes());
  share.add_answers(sum, channels);
  device.copy(values.data(), sum.data(), values.size_bytes());
}

void serve_solve(ChannelShare& share, const Buffer<Complex>& b, std::span<const LinearOperator> forms) {
  share.answer(b.to_host());
  std::vector<Complex> image;
  while (const std::optional<int> form = share.next_question(image)) {
    Device& device = forms[*form].device();
    Buffer<Complex> product(device, std::ssize(image));
    forms[*form].forward(to_device(device, image).data(), product.data());
    share.answer(product.to_host());
  }
}

}  // namespace mrirecon
