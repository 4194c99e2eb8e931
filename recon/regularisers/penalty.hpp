#pragma once

#include "primitives/solvers/proximal.hpp"
#include "recon/regularisers/regulariser.hpp"
#include "recon/regularisers/signal_level.hpp"

namespace mrirecon {

/// One quadratic regulariser, or a sum of sparse ones, and how their strengths follow from the data.
struct Penalty {
  struct Term {
    const Regulariser* regulariser;
    /// By default it follows the noise.
    std::optional<float> lambda;
  };

  std::vector<Term> terms;
  /// Whether all frames get one strength, as they must if their brightness is to be compared.
  bool is_shared = false;
  /// These two are as in `Unknowns`.
  Index states = 0;
  Triple<float> axis_weights{1, 1, 1};

  [[nodiscard]] bool is_sparse() const { return terms.front().regulariser->is_sparse(); }
  /// The frames that have to be solved together.
  [[nodiscard]] Grouping grouping() const;
  /// The names of the terms, with commas between.
  [[nodiscard]] std::string name() const;

  /// For a quadratic penalty: each frame's lambda.
  [[nodiscard]] std::vector<float> lambdas(std::span<const SignalLevel> levels, bool with_prior) const;

  struct Proximal {
    std::unique_ptr<ProximalMap> map;
    /// The first term's for each frame, as the user would give it.
    std::vector<float> lambdas;
    /// For each frame, the sum of the thresholds over the root mean square of b.
    std::vector<float> relative_thresholds;
  };

  /// For a sparse penalty. The thresholds are in proportion to the tissue's level in b = A^H d, a device array.
  [[nodiscard]] Proximal proximal(const Unknowns& unknowns, std::span<const SignalLevel> levels,
                                  const Complex* b) const;
  [[nodiscard]] Footprint proximal_footprint(const Unknowns& unknowns) const;
};

}  // namespace mrirecon
