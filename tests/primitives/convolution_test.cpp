#include "primitives/convolution/convolution.hpp"

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

/// `tap(cell)` gives the kernel.
template <class Tap>
ExactVector by_definition(const Shape& shape, const Shape& kernel, const ExactVector& in, const Tap& tap) {
  ExactVector out(in.size());
  for (Index j = 0; j < voxels(kernel); ++j) {
    const Shape cell = position_in(kernel, j);
    const Exact weight = tap(cell);
    for (Index n = 0; n < voxels(shape); ++n) {
      Shape from = position_in(shape, n);
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        from[axis] += kernel[axis] / 2 - cell[axis];
        inside = inside && from[axis] >= 0 && from[axis] < shape[axis];
      }
      if (inside) out[n] += weight * in[flat_index(shape, from.x, from.y, from.z)];
    }
  }
  return out;
}

using ConvolutionTest = OnDevice;
ON_EVERY_DEVICE(Primitives, ConvolutionTest);

TEST_P(ConvolutionTest, EveryVariantMatchesTheDefinition) {
  Random random(9);
  for (int trial = 0; trial < 24; ++trial) {
    const bool is_complex = trial % 2 == 1;
    const Shape shape{random.integer(1, trial < 4 ? 150 : 20), random.integer(1, 7), random.integer(1, 19)};
    const Shape kernel{random.integer(1, 7), random.integer(1, 5), random.integer(1, 10)};
    const auto spec = trial % 4 < 2
                          ? Convolution::Spec{shape, is_complex, kernel, random.complexes(voxels(kernel))}
                          : Convolution::Spec::separable(
                                shape, is_complex,
                                {random.complexes(kernel.x), random.complexes(kernel.y), random.complexes(kernel.z)});
    const auto counted = [&](Complex value) { return Exact(value.re, is_complex ? value.im : 0); };
    const auto as_complex = [&](const std::vector<float>& floats) {
      std::vector<Complex> values(voxels(shape));
      for (Index n = 0; n < voxels(shape); ++n)
        values[n] = is_complex ? Complex{floats[2 * n], floats[2 * n + 1]} : Complex{floats[n], 0};
      return values;
    };
    const auto in = random.reals(spec.parts() * voxels(shape), -1, 1);
    const ExactVector expected = by_definition(shape, kernel, exact(as_complex(in)), [&](const Shape& j) {
      if (!spec.factors) return counted(spec.taps[flat_index(kernel, j.x, j.y, j.z)]);
      return counted(spec.factors->x[j.x]) * counted(spec.factors->y[j.y]) * counted(spec.factors->z[j.z]);
    });
    for_every_variant(Convolution::primitive_name, [&] {
      auto out = to_device(device(), std::vector<float>(in.size(), NAN));
      plan_convolution(device(), spec)->apply(to_device(device(), in).data(), out.data());
      EXPECT_LT(relative_error(as_complex(out.to_host()), expected), 2e-6) << "trial " << trial;
    });
    EXPECT_EQ(device().choices().offered.at("convolution").size(), spec.factors ? 3 : 2);
  }
}

}  // namespace
}  // namespace mrirecon::test
