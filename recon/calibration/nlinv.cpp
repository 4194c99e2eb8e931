#include "recon/calibration/nlinv.hpp"

#include "primitives/algebra/node.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/solvers/cg.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

constexpr int newton_steps = 11;
constexpr float first_penalty = 1.0F / 16;
constexpr StopRule linear_stop{30, 0.03F};

/// The derivative of the coil images with respect to the unknowns: the image, and then each profile's Fourier
/// coefficients over Sobolev weights, so that a plain penalty on them makes the profiles smooth.
class CoilImageDerivative final : public OperatorNode {
 public:
  CoilImageDerivative(Device& host, const Axes& coil_images, const Shape& shape, const Complex* unknowns)
      : OperatorNode(host, {{"unknown", coil_images.elements() + voxels(shape)}}, coil_images),
        size_(voxels(shape)),
        channels_(coil_images.elements() / size_),
        fft_(plan_fft(host, volume_transform(shape, channels_))),
        weights_(size_),
        image_(unknowns, unknowns + size_),
        profiles_(host, channels_ * size_) {
    for (Index cell = 0; cell < size_; ++cell) {
      double square = 0;
      for (int axis = 0; axis < 3; ++axis)
        square += std::pow(static_cast<double>(signed_frequency(position_in(shape, cell)[axis], shape[axis])), 2);
      // This halves at 2.8 cycles per field of view. Profiles three times as rough or four times as smooth, by this
      // factor, gave errors half as large again.
      const double weight = std::pow(1 + 0.0055 * square, -16);
      weights_[cell] = weight > 1e-6 ? static_cast<float>(weight / std::sqrt(size_)) : 0;
    }
    to_profiles(unknowns + size_, profiles_.data());
  }

  void apply(const Application& a) const override {
    const Complex* profiles = profiles_.data();
    if (a.side == Side::forward) {
      to_profiles(a.in + size_, a.out);
      each_element([&](Index i, Index voxel) { a.out[i] = a.out[i] * image_[voxel] + profiles[i] * a.in[voxel]; });
      return;
    }
    Complex* coefficients = a.out + size_;
    std::fill_n(a.out, size_, Complex{0, 0});
    each_element([&](Index i, Index voxel) {
      a.out[voxel] += times_conj(a.in[i], profiles[i]);
      coefficients[i] = times_conj(a.in[i], image_[voxel]);
    });
    fft_->execute(coefficients, Direction::forward);
    each_element([&](Index i, Index voxel) { coefficients[i] = coefficients[i] * weights_[voxel]; });
  }

  void coil_images(Complex* out) const {
    each_element([&](Index i, Index voxel) { out[i] = profiles_.data()[i] * image_[voxel]; });
  }

 private:
  /// One thread takes all channels of a voxel.
  template <class Body>
  void each_element(const Body& body) const {
    constexpr Index run = 1024;
#pragma omp parallel for if (size_ > 8 * run)
    for (Index first = 0; first < size_; first += run) {
      const Index end = std::min(first + run, size_);
      for (Index channel = 0; channel < channels_; ++channel) {
        for (Index voxel = first; voxel < end; ++voxel) body(channel * size_ + voxel, voxel);
      }
    }
  }

  void to_profiles(const Complex* coefficients, Complex* out) const {
    each_element([&](Index i, Index voxel) { out[i] = coefficients[i] * weights_[voxel]; });
    fft_->execute(out, Direction::inverse);
  }

  Index size_;
  Index channels_;
  std::unique_ptr<Fft> fft_;
  std::vector<float> weights_;
  std::vector<Complex> image_;
  Buffer<Complex> profiles_;
};

}  // namespace

Buffer<Complex> nlinv_coil_images(const LinearOperator& normal, const Shape& shape, const Buffer<Complex>& gridded,
                                  const Buffer<Complex>& blurred) {
  Device& host = normal.device();
  const Index size = voxels(shape);
  const auto column = [](auto& values) { return as_matrix(values.data(), values.size(), 1); };
  Buffer<Complex> images(host, gridded.size());
  images.zero();
  // At this scale the image and the profiles weigh about the same in the penalty.
  const float scale = column(gridded).norm() / (2 * std::sqrt(static_cast<float>(size)));
  if (!(scale > 0)) return images;

  Buffer<Complex> unknowns(host, gridded.size() + size);
  Buffer<Complex> residual(host, gridded.size());
  Buffer<Complex> gradient(host, unknowns.size());
  Buffer<Complex> change(host, unknowns.size());
  unknowns.zero();
  // From a flat image, the steps would often end in a folded one that fits the data as well. This is the root sum of
  // squares, with the phase of the strongest combination of channels.
  const Matrix start = as_matrix(blurred.data(), size, blurred.size() / size) / scale;
  const Matrix strongest =
      product(start, Spectrum(product(start, start, Adjoint::left).cast<std::complex<double>>()).vectors.leftCols(1));
  for (Index voxel = 0; voxel < size; ++voxel)
    unknowns.data()[voxel] = phasor(std::arg(strongest(voxel, 0)) / two_pi) * (start.row(voxel).norm() / 2);
  // These are Gauss-Newton steps, under a penalty that halves with each.
  for (int step = 0;; ++step) {
    const auto node = std::make_shared<CoilImageDerivative>(host, normal.domain(), shape, unknowns.data());
    node->coil_images(images.data());
    if (step == newton_steps) break;
    const LinearOperator derivative(node);
    const float penalty = std::ldexp(first_penalty, -step);
    normal.forward(images.data(), residual.data());
    column(residual) = column(gridded) / scale - column(residual);
    derivative.adjoint(residual.data(), gradient.data());
    // The first step only finds profiles for that image.
    const Index penalised = step == 0 ? gridded.size() : unknowns.size();
    column(gradient).bottomRows(penalised) -= penalty * column(unknowns).bottomRows(penalised);
    ConjugateGradient(adjoint(derivative) * normal * derivative, {1, linear_stop, {penalty}})
        .solve(gradient.data(), change.data());
    column(unknowns) += column(change);
  }
  column(images) *= scale;
  return images;
}

}  // namespace mrirecon
