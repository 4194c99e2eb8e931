#pragma once

#include "primitives/exact_sum/exact_sum.hpp"
#include "recon/assembly/batch.hpp"
#include "recon/operators/context.hpp"
#include "recon/operators/segments.hpp"

namespace mrirecon {

/// The term exp(-2 pi i f t) of the signal model, for the field map and the sample times of one batch.
class OffResonance {
 public:
  /// The batch must outlive this.
  OffResonance(const Batch& batch, Context& context);

  /// As the Fourier transform's own, with the term: by a transform for each segment, or with `--fourier exact` by the
  /// sums themselves.
  void forward(Fourier& fourier, const Complex* images, Complex* samples, Index channels);
  void adjoint(Fourier& fourier, const Complex* samples, Complex* images, Index channels);

  /// The normal operator depends only on differences of f, and segmenting those makes it a sum of convolutions (Fessler
  /// et al., IEEE Trans. Signal Process. 53:3393, 2005). These give their number, their phases [term][voxel], and their
  /// kernels.
  Index toeplitz_terms();
  Buffer<Complex> toeplitz_phases();
  void set_kernels(Fourier& fourier, Toeplitz& toeplitz, Index first);

  /// The samples that the frame would have had on resonance, to first order: what conjugate-phase correction changes in
  /// its coil images is added to them. Zero off-resonance changes nothing.
  Frame demodulated(Fourier& fourier, const Frame& frame, Device& host);

  /// Gives device images the phase that they had this long before the echo.
  void rewind(Complex* images, Index count, double seconds);

 private:
  struct Table {
    Segments segments;
    Buffer<Complex> weights;
  };

  [[nodiscard]] Table design(const FieldHistogram& histogram, double accuracy) const;
  /// Into `weights_` and `phases`.
  void weigh(const Table& table, Index term, const Fourier& fourier, double centre_hz);
  void turn(double centre_hz, double seconds, Complex* phases);
  void make_room(const Fourier& fourier, Index channels);
  ExactSum& exact_sum(const Fourier& fourier, Direction direction);

  Device& device_;
  Journal& journal_;
  std::span<const float> map_;
  bool exact_;
  double accuracy_;
  double centre_hz_ = 0;
  double first_s_ = 0;
  double last_s_ = 0;
  FieldHistogram histogram_;
  Buffer<float> off_resonance_hz_;
  Table forward_;
  Table normal_;
  /// They hold on to their samplings, so that no other takes the address.
  std::map<std::pair<std::shared_ptr<const Sampling>, Direction>, std::unique_ptr<ExactSum>> exact_sums_;
  Buffer<Complex> weights_;
  Buffer<Complex> phases_;
  Buffer<Complex> samples_;
  Buffer<Complex> images_;
};

/// Null for a batch without a field map.
std::unique_ptr<OffResonance> plan_off_resonance(const Batch& batch, Context& context);

}  // namespace mrirecon
