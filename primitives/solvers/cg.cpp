#include "primitives/solvers/cg.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/core/for_each.hpp"
#include "primitives/solvers/solver_bodies.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {

ConjugateGradient::ConjugateGradient(const LinearOperator& a, Settings settings)
    : a_(a),
      settings_(std::move(settings)),
      device_(a.device()),
      size_(a.domain().elements() / settings_.batch),
      recurrence_(plan_cg_recurrence(device_, {size_, settings_.batch})),
      residual_(device_, a.domain().elements()),
      direction_(device_, residual_.size()),
      product_(device_, residual_.size()),
      transformed_(device_, settings_.preconditioner ? 3 * residual_.size() : 0),
      states_(device_, (settings_.stop.iterations + 2) * settings_.batch) {
  a_.prepare();
  if (settings_.preconditioner) settings_.preconditioner->prepare();
  settings_.shifts.resize(settings_.batch);
  settings_.iterations.resize(settings_.batch, settings_.stop.iterations);
  settings_.tolerances.resize(settings_.batch, settings_.stop.tolerance);
  shifts_ = to_device(device_, settings_.shifts);
  std::vector<CgState> states;
  for (Index i = 0; i < settings_.batch; ++i) {
    const float shift = settings_.preconditioner ? 0 : settings_.shifts[i];
    states.push_back({0, 0, settings_.tolerances[i], shift, 0, true, false, settings_.iterations[i]});
  }
  device_.copy(states_.data(), states.data(), states.size() * sizeof(CgState));
}

Footprint ConjugateGradient::footprint(const Axes& domain, const Settings& settings) {
  return held<Complex>((settings.preconditioner ? 6 : 3) * domain.elements()) +
         held<CgState>((settings.stop.iterations + 2) * settings.batch) + work_each(4, domain.elements());
}

std::vector<CgState> ConjugateGradient::fetch_states(Index first, Index count) {
  std::vector<CgState> states(count * settings_.batch);
  device_.copy(states.data(), states_.data() + first * settings_.batch, states.size() * sizeof(CgState));
  return states;
}

void ConjugateGradient::begin(const Complex* b, Complex* x, Start start) {
  const std::optional<LinearOperator>& preconditioner = settings_.preconditioner;
  const auto take_as_residual = [&](const Complex* values, CgState* states) {
    preconditioner ? preconditioner->adjoint(values, residual_.data())
                   : device_.copy(residual_.data(), values, residual_.bytes());
    recurrence_->measure(residual_.data(), states);
  };

  if (start == Start::zero) {
    device_.zero(x, residual_.bytes());
    take_as_residual(b, states_.data());
  } else {
    CgState* of_b = states_.data() + states_.size() - settings_.batch;
    take_as_residual(b, of_b);
    a_.forward(x, product_.data());
    for_each(device_, size_, settings_.batch, solvers::AddShifted{shifts_.data(), x, product_.data()});
    for_each(device_, residual_.size(), 1, vector::Blend<Complex>{b, 1, product_.data(), -1, product_.data()});
    take_as_residual(product_.data(), states_.data());
    for_each(device_, settings_.batch, 1, solvers::TakeFirstResidual{of_b, states_.data()});
  }
  device_.copy(direction_.data(), residual_.data(), residual_.bytes());
  if (preconditioner) device_.zero(transformed_.data(), residual_.bytes());
}

void ConjugateGradient::step(int done, Complex* x) {
  if (const std::optional<LinearOperator>& preconditioner = settings_.preconditioner) {
    x = transformed_.data();
    Complex* before = x + residual_.size();
    Complex* after = before + residual_.size();
    preconditioner->forward(direction_.data(), before);
    a_.forward(before, after);
    for_each(device_, size_, settings_.batch, solvers::AddShifted{shifts_.data(), before, after});
    preconditioner->adjoint(after, product_.data());
  } else {
    a_.forward(direction_.data(), product_.data());
  }
  CgState* states = states_.data() + done * settings_.batch;
  recurrence_->step({x, residual_.data(), direction_.data(), product_.data()}, states, states + settings_.batch);
}

void ConjugateGradient::end(Complex* x, Start start) {
  if (!settings_.preconditioner) return;
  settings_.preconditioner->forward(transformed_.data(), start == Start::zero ? x : product_.data());
  if (start == Start::guess)
    for_each(device_, residual_.size(), 1, vector::Blend<Complex>{x, 1, product_.data(), 1, x});
}

void ConjugateGradient::queue(const Complex* b, Complex* x, Start start) {
  begin(b, x, start);
  for (int done = 0; done < settings_.stop.iterations; ++done) step(done, x);
  end(x, start);
}

std::vector<SolveOutcome> ConjugateGradient::solve(const Complex* b, Complex* x, Start start,
                                                   const OnIteration& on_iteration) {
  begin(b, x, start);
  // Asking a GPU whether it has finished drains its queue, which only a large problem can afford every time.
  const int ask_every = device_.is_cpu() || residual_.size() > (1 << 20) ? 1 : 4;
  const int most = std::min(settings_.stop.iterations, std::ranges::max(settings_.iterations));
  int done = 0;
  while (done < most) {
    step(done++, x);
    if (on_iteration) on_iteration(done);
    if (settings_.stop.tolerance > 0 && (done % ask_every == 0 || (done == 1 && settings_.preconditioner)) &&
        std::ranges::none_of(fetch_states(done, 1), &CgState::running)) {
      break;
    }
  }
  end(x, start);

  const Index batch = settings_.batch;
  const std::vector<CgState> states = fetch_states(0, done + 1);
  std::vector<SolveOutcome> outcomes(batch);
  for (Index i = 0; i < batch; ++i) {
    const CgState& last = states[done * batch + i];
    outcomes[i].indefinite = last.indefinite || !std::isfinite(last.first_residual);
    for (int iteration = 1; iteration <= last.iterations; ++iteration) {
      const double residual = states[iteration * batch + i].residual;
      outcomes[i].residuals.push_back(residual > 0 ? static_cast<float>(std::sqrt(residual / last.first_residual)) : 0);
    }
  }
  return outcomes;
}

}  // namespace mrirecon
