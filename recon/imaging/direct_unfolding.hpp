#pragma once

#include "recon/imaging/method.hpp"
#include "recon/operators/unfolding.hpp"

namespace mrirecon {

/// What regular undersampling spares a solver. Where the lines are a lattice and nothing else, the normal equations
/// fall apart into small ones and are solved in one step. That step is the preconditioner,
/// so a penalty that couples neighbours costs only a few more. With further lines, such as a full centre, it is a poor
/// preconditioner but a good first guess: what is left to solve lies where k-space is sampled well.
class DirectUnfolding {
 public:
  /// This spares nothing.
  DirectUnfolding() = default;
  /// Each frame is treated as it would be alone.
  explicit DirectUnfolding(const Task& task);

  /// A faster form of the encoding's normal form, if there is one.
  [[nodiscard]] std::optional<LinearOperator> normal() const;
  [[nodiscard]] std::optional<LinearOperator> preconditioner(const DiagonalPenalty& penalty) const;

  /// Whether the preconditioner serves this frame.
  [[nodiscard]] bool solves(Index frame) const { return !patterns_.empty() && patterns_[frame]->is_exact(); }

  struct Guess {
    /// Keeps the lattice's samples.
    LinearOperator lines;
    /// From their back-projection to the image.
    LinearOperator inverse;
  };
  /// A frame that has the preconditioner needs none, unless its solver cannot use that.
  [[nodiscard]] std::optional<Guess> first_guess(Index frame, const DiagonalPenalty& penalty,
                                                 bool lacks_preconditioner) const;

 private:
  struct Pattern {
    std::shared_ptr<const Sampling> sampling;
    Aliases aliases;
    /// Null if the lines are not regular.
    std::shared_ptr<Unfolding> unfolding;
    /// The normal form of the lines off the lattice, where it pays to take them apart.
    std::optional<LinearOperator> off_lattice = {};

    [[nodiscard]] bool is_exact() const { return unfolding && aliases.is_exact; }
  };

  [[nodiscard]] bool is_shared() const {
    return std::ranges::count(patterns_, patterns_.front()) == std::ssize(patterns_);
  }

  Device* device_ = nullptr;
  Index channels_ = 0;
  Axes image_{};
  /// By frame. It is empty if none is regular.
  std::vector<std::shared_ptr<Pattern>> patterns_;
};

}  // namespace mrirecon
