#pragma once

#include "primitives/shrinkage/shrinkage.hpp"
#include "recon/solver/signal_level.hpp"

namespace mrirecon {

/// The sum of the options' sparse terms, for a batch of frames.
class SparsePenalty {
 public:
  /// The strengths follow from b = A^H W d. If `alike`, or if a term couples the frames, all frames have the same.
  SparsePenalty(Device& device, const Shape& shape, const Options& options, std::span<const SignalLevel> levels,
                const Complex* b, bool alike);

  /// The proximal step of `factor` times the penalty. For a sum it is one round of Dykstra's algorithm, from where the
  /// last call left off, and changes `in`.
  void shrink(Complex* in, float factor, Complex* out);

  /// Of the first term, for each frame, as the user would give it.
  [[nodiscard]] const std::vector<float>& lambdas() const { return lambdas_; }

  /// What it holds, in images for each frame.
  static int images_held(const Shape& shape, const Options& options);

 private:
  struct Term {
    std::unique_ptr<Shrinkage> shrinkage;
    Buffer<float> thresholds;
    /// In a sum: what this term last took away.
    Buffer<Complex> taken;
  };

  Device& device_;
  Index elements_;
  std::vector<Term> terms_;
  std::vector<float> lambdas_;
};

}  // namespace mrirecon
