#pragma once

#include <mutex>

#include "operands.hpp"

namespace mrirecon::v1 {

/// A planned linear map. Its arrays are on the device, and hold `count` operands.
struct MRIRECON_HIDDEN Operator::State : Placement {
  using Value = mrirecon::Complex;

  explicit State(Placement placement) : Placement(std::move(placement)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  virtual void forward(const Value* in, Value* out, Index count) = 0;
  virtual void adjoint(const Value* in, Value* out, Index count) = 0;
  virtual void normal(const Value* in, Value* out, Index count) { through_output(in, out, count); }
  /// The normal operator as the adjoint after the forward one, which no approximation makes indefinite.
  void through_output(const Value* in, Value* out, Index count);

  Index input_size = 0;
  Index output_size = 0;
  /// A progress callback may use the operator that calls it.
  std::recursive_mutex mutex;

 private:
  Buffer<Value> between_;
};

using OperatorState = Access::State<Operator>;

/// The handle of the state that `plan` returns.
Operator make_operator(const std::function<std::unique_ptr<OperatorState>()>& plan);

}  // namespace mrirecon::v1
