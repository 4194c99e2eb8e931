#include "primitives/solvers/cg.hpp"

#include <algorithm>

namespace mrirecon {

ConjugateGradient::ConjugateGradient(Device& device, Index size, Index batch, const StopRule& stop)
    : device_(device),
      batch_(batch),
      stop_(stop),
      recurrence_(plan_cg_recurrence(device, {size, batch})),
      residual_(device, size * batch),
      direction_(device, size * batch),
      product_(device, size * batch),
      states_(device, (stop.iterations + 1) * batch) {}

std::vector<CgState> ConjugateGradient::fetch_states(Index first, Index count) {
  std::vector<CgState> states(count * batch_);
  device_.copy(states.data(), states_.data() + first * batch_, states.size() * sizeof(CgState));
  return states;
}

void ConjugateGradient::set_shifts(std::span<const float> shifts) {
  std::vector<CgState> states(batch_);
  for (Index item = 0; item < batch_; ++item) states[item] = {0, 0, stop_.tolerance, shifts[item], 0, true, false};
  device_.copy(states_.data(), states.data(), batch_ * sizeof(CgState));
}

void ConjugateGradient::start(const Complex* b, Complex* x) {
  device_.zero(x, residual_.bytes());
  device_.copy(residual_.data(), b, residual_.bytes());
  device_.copy(direction_.data(), b, residual_.bytes());
  recurrence_->measure(residual_.data(), states_.data());
}

void ConjugateGradient::step(const LinearMap& apply, int done, Complex* x) {
  apply(direction_.data(), product_.data());
  CgState* before = states_.data() + done * batch_;
  recurrence_->step({x, residual_.data(), direction_.data(), product_.data()}, before, before + batch_);
}

void ConjugateGradient::queue(const LinearMap& apply, const Complex* b, Complex* x) {
  start(b, x);
  for (int done = 0; done < stop_.iterations; ++done) step(apply, done, x);
}

std::vector<CgOutcome> ConjugateGradient::solve(const LinearMap& apply, std::span<const float> shifts, const Complex* b,
                                                Complex* x, const std::function<void(int)>& on_iteration) {
  set_shifts(shifts);
  start(b, x);

  // Asking a GPU whether it has finished drains its queue, which only a large problem can afford every time.
  const int ask_every = device_.is_cpu() || residual_.size() > (1 << 20) ? 1 : 4;
  int done = 0;
  while (done < stop_.iterations) {
    step(apply, done++, x);
    if (on_iteration) on_iteration(done);
    if (stop_.tolerance > 0 && done % ask_every == 0 &&
        std::ranges::none_of(fetch_states(done, 1), &CgState::running)) {
      break;
    }
  }

  const std::vector<CgState> states = fetch_states(0, done + 1);
  std::vector<CgOutcome> outcomes(batch_);
  for (Index item = 0; item < batch_; ++item) {
    const CgState& last = states[done * batch_ + item];
    outcomes[item].indefinite = last.indefinite || !std::isfinite(last.first_residual);
    for (int iteration = 1; iteration <= last.iterations; ++iteration) {
      const double residual = states[iteration * batch_ + item].residual;
      outcomes[item].residuals.push_back(residual > 0 ? static_cast<float>(std::sqrt(residual / last.first_residual))
                                                      : 0);
    }
  }
  return outcomes;
}

}  // namespace mrirecon
