#include "primitives/solvers/normal_equations.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/vector/dot.hpp"

namespace mrirecon {
namespace {

/// The share of the data's energy by which the two forms may differ on a solution.
constexpr double largest_gap = 1e-3;

/// x^H N x for each problem.
std::vector<double> quadratic_forms(const LinearOperator& normal, const Complex* x, Index problems) {
  const Index size = normal.domain().elements() / problems;
  Buffer<Complex> product(normal.device(), size * problems);
  // A handle of its own frees the arrays between the factors afterwards.
  normal.unprepared().forward(x, product.data());
  std::vector<double> forms;
  for (Index first = 0; first < product.size(); first += size)
    forms.push_back(real_dot(normal.device(), x + first, product.data() + first, size));
  return forms;
}

}  // namespace

std::vector<SolvedProblem> solve_with_fall_back(const NormalForms& normal, const Complex* b,
                                                std::span<const double> data_energies, bool coupled,
                                                const SolveWith& solve, Complex* x) {
  Device& device = normal.fast.device();
  const Index count = std::ssize(data_energies);
  const Index size = normal.fast.domain().elements() / count;
  std::vector<SolvedProblem> problems(count);
  const std::vector<SolveOutcome> outcomes = solve(normal.fast.unprepared(), x);
  const std::vector<double> forms = quadratic_forms(normal.fast, x, count);
  const bool is_in_doubt = normal.fast.has(Trait::may_be_indefinite);
  const std::vector<double> true_forms = is_in_doubt ? quadratic_forms(normal.plain, x, count) : forms;
  for (Index i = 0; i < count; ++i) {
    const bool diverged = is_in_doubt && !(std::abs(true_forms[i] - forms[i]) <= largest_gap * data_energies[i]);
    problems[i] = {outcomes[i], 0, forms[i], diverged || (outcomes[i].indefinite && normal.fast.has(Trait::convolves))};
  }

  if (std::ranges::any_of(problems, &SolvedProblem::fell_back)) {
    Buffer<Complex> again(device, size * count);
    const std::vector<SolveOutcome> second = solve(normal.plain.unprepared(), again.data());
    const std::vector<double> second_forms = quadratic_forms(normal.plain, again.data(), count);
    for (Index i = 0; i < count; ++i) {
      if (!problems[i].fell_back && !coupled) continue;
      problems[i] = {second[i], 0, second_forms[i], true};
      device.copy(x + i * size, again.data() + i * size, size * sizeof(Complex));
    }
  }
  for (Index i = 0; i < count; ++i) problems[i].x_b = real_dot(device, x + i * size, b + i * size, size);
  return problems;
}

Footprint fall_back_footprint(const NormalForms& normal, const Footprint& solve) {
  const Footprint solution = held<Complex>(normal.fast.domain().elements());
  const Footprint check = (solution + dot_footprint(normal.fast.domain().elements())).released();
  const Footprint first = (normal.fast.own_footprint().applied(1) + solve + check).released();
  if (!normal.fast.has(Trait::may_be_indefinite)) return first;
  // The second solve is rare, so its memory counts and its time does not.
  return first + (solution + normal.plain.own_footprint().applied(1) + solve.repeated(0)).released();
}

}  // namespace mrirecon
