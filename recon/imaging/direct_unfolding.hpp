#pragma once

#include "recon/imaging/method.hpp"
#include "recon/operators/unfolding.hpp"

namespace mrirecon {

/// What regular undersampling spares a solver. Where the lines are a lattice and nothing else, the normal equations
/// fall apart into small ones and are solved in one step. With further lines, that step is a preconditioner.
class DirectUnfolding {
 public:
  /// This spares nothing.
  DirectUnfolding() = default;
  /// For `sense_encoding`. Each frame is treated as it would be alone.
  explicit DirectUnfolding(const Task& task);

  /// A faster form of the encoding's normal form, if there is one.
  [[nodiscard]] std::optional<LinearOperator> normal() const;
  [[nodiscard]] std::optional<LinearOperator> preconditioner(const DiagonalPenalty& penalty) const;

 private:
  struct Pattern {
    std::shared_ptr<const Sampling> sampling;
    Aliases aliases;
    /// Null if the lines are not regular.
    std::shared_ptr<Unfolding> unfolding;
  };

  [[nodiscard]] bool is_shared() const {
    return std::ranges::count(patterns_, patterns_.front()) == std::ssize(patterns_);
  }

  Device* device_ = nullptr;
  /// By frame. It is empty if none is regular.
  std::vector<std::shared_ptr<Pattern>> patterns_;
};

}  // namespace mrirecon
