#pragma once

#include <memory>
#include <optional>
#include <span>

#include "primitives/algebra/axes.hpp"
#include "primitives/algebra/resource.hpp"
#include "primitives/core/complex.hpp"

namespace mrirecon {

class OperatorNode;

/// What may be asked of an operator. It has a trait if any of its parts does.
enum class Trait {
  /// It runs in the Toeplitz primitive.
  convolves,
  /// It is a normal form whose approximation may have small negative eigenvalues.
  may_be_indefinite
};

/// A linear map between dense complex arrays on one device. This is a cheap handle: copies share one plan, and building
/// operators from others allocates nothing until the result is prepared or applied.
class LinearOperator {
 public:
  explicit LinearOperator(std::shared_ptr<const OperatorNode> node);

  [[nodiscard]] Device& device() const;
  [[nodiscard]] const Axes& domain() const;
  [[nodiscard]] const Axes& range() const;
  [[nodiscard]] bool has(Trait trait) const;

  /// `in` and `out` are distinct arrays on the device. Once the operator is prepared, these only queue work.
  void forward(const Complex* in, Complex* out) const;
  void adjoint(const Complex* in, Complex* out) const;

  /// Builds the plans, and allocates the arrays between the factors.
  void prepare() const;
  /// Builds the plans alone, which operators made from this one share.
  void prepare_plans() const;

  /// A handle that shares the plans, but has arrays between the factors of its own, which it frees.
  [[nodiscard]] LinearOperator unprepared() const;

  /// What `prepare` takes, and the work of one application.
  [[nodiscard]] Footprint footprint() const;
  /// The part of that which belongs to this handle: its arrays between the factors, and the work.
  [[nodiscard]] Footprint own_footprint() const;

  /// The adjoint after the operator, in the fastest form that its factors know. `adjoint(a) * a` is the plain form.
  [[nodiscard]] LinearOperator normal() const;

  /// The operator for some of the indices of an axis: of its domain, its range, or the arrays between its factors.
  [[nodiscard]] LinearOperator part(std::string_view axis, Index first, Index count) const;

  [[nodiscard]] const OperatorNode& node() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// What the plans of some operators take, where those that they share count once.
Footprint plans_footprint(const std::vector<LinearOperator>& operators);

LinearOperator adjoint(const LinearOperator& a);

/// `left` after `right`. If one is block-diagonal along an axis that the other lacks, the other acts in every block.
LinearOperator operator*(const LinearOperator& left, const LinearOperator& right);

LinearOperator operator+(const LinearOperator& a, const LinearOperator& b);

LinearOperator operator*(Complex factor, const LinearOperator& a);

/// The same map between arrays with other axes, and as many elements.
LinearOperator reshaped(const LinearOperator& a, const Axes& domain, const Axes& range);

/// Operators with one domain, whose results follow one another along a new slowest axis.
LinearOperator stack(std::string_view axis, const std::vector<LinearOperator>& operators);

/// The operators of a stack, and of any other operator that one alone.
std::vector<LinearOperator> rows_of(const LinearOperator& a);

/// Each operator acts on its own index of a new slowest axis. Where their ranges differ, the range is one flat axis.
LinearOperator block_diagonal(std::string_view axis, const std::vector<LinearOperator>& blocks);

/// The same operator at each index of a new slowest axis.
LinearOperator loop(std::string_view axis, Index extent, const LinearOperator& a);

/// The blocks of an operator that is block-diagonal, and none of any other.
std::span<const LinearOperator> blocks_of(const LinearOperator& a);

/// The same map, computed for at most so many indices of an axis at a time, so that the arrays between its factors stay
/// small. The axis must be the slowest of the domain and of the range, where they have it.
LinearOperator in_batches(const LinearOperator& a, std::string_view axis, Index most);

}  // namespace mrirecon
