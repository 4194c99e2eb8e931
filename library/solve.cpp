#include "engine/method_options.hpp"
#include "operator_state.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/solvers/cg.hpp"
#include "primitives/solvers/fista.hpp"
#include "primitives/vector/dot.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/regularisers/regulariser.hpp"

namespace mrirecon::v1 {

struct MRIRECON_HIDDEN Convergence::State {
  std::vector<float> residuals;
  float tolerance;
};

namespace {

/// One call's solves, each for one operand.
class Solves {
 public:
  using Value = mrirecon::Complex;

  Solves(OperatorState& state, const Call& call, Options options, const Progress& progress, Stream stream, Index count)
      : state_(state), call_(call), progress_(progress), count_(count) {
    const std::optional<RegularizerChoice> own = take_denoiser(options, call, stream);
    mrirecon::Options given;
    std::string name = "l2";
    const OptionTable penalty{number_option("lambda", given.lambda, 0.0F, 1e14F, ""),
                              word_option(
                                  "regularizer", {"l2", "smooth", "spectrum", "wavelet", "tv"},
                                  [&name](const std::string& word) { name = word; }, "")};
    read_options(options, stopping_options(given) + penalty);
    choice_ = own.value_or(RegularizerChoice{name});
    lambda_ = given.lambda.value_or(0);
    if (!own && choice_.regulariser().is_sparse() && lambda_ == 0)
      throw Error(fmt::format("the regulariser {} needs a lambda above 0", name));
    stop = {given.iterations.value_or(choice_.regulariser().is_sparse() ? 200 : 60),
            given.tolerance.value_or(default_tolerance)};
  }

  /// `data` is null if there is only the right-hand side.
  SolveOutcome solve(const Value* data, const Value* b, Value* x) {
    // The solvers square their values in single precision, so extreme ones are first scaled by a power of two.
    Device& device = *state_.device;
    const Index size = state_.forms->forward.domain().elements();
    const auto mean_power = [&](const Value* values) {
      return real_dot(device, values, values, size) / static_cast<double>(size);
    };
    const double given_power = mean_power(b);
    double power = given_power;
    Buffer<Value> scaled;
    gain_ = 1;
    for (int round = 0; round < 3 && (power < 1e-20 || power > 1e20); ++round) {
      if (round == 0) scaled = Buffer<Value>(device, size);
      gain_ *= power < 1 ? 0x1p40F : 0x1p-40F;
      for_each(device, size, 1, vector::Blend<Value>{b, gain_, b, 0, scaled.data()});
      power = mean_power(scaled.data());
    }
    if (choice_.own && power > 0 && given_power < 1e-30)
      throw Error(
          "the data are too small for single precision, and your own regulariser must see them as they are; scale them "
          "up");
    if (choice_.own || power == 0) gain_ = 1;
    if (gain_ == 1) return solve_as_given(data, b, x);
    SolveOutcome outcome = solve_as_given(nullptr, scaled.data(), x);
    for_each(device, size, 1, vector::Scale{x, 1 / gain_});
    return outcome;
  }

  StopRule stop{};

 private:
  SolveOutcome solve_as_given(const Value* data, const Value* b, Value* x) {
    const NormalForms& normal = normal_forms(state_);
    const SolveWith minimise = [&](const LinearOperator& form, Value* result) {
      return choice_.regulariser().is_sparse() ? by_fista(form, b, result) : by_cg(form, b, result);
    };
    // Nobody asks for the misfit here, so a form that is not in doubt is checked only if the solver breaks down.
    const bool is_in_doubt = normal.fast.has(Trait::may_be_indefinite);
    SolveOutcome outcome = is_in_doubt ? SolveOutcome{} : minimise(normal.fast, x).front();
    if (is_in_doubt || outcome.indefinite) {
      const double energy = data != nullptr ? energy_of(data) : least_energy(b, x);
      outcome = solve_with_fall_back(normal, b, {&energy, 1}, false, minimise, x).front().outcome;
    }
    if (outcome.indefinite) {
      throw Error(
          "the solver broke down; check that the data are finite, and not too large or small for single precision, and "
          "that an adjoint of your own is the true one");
    }
    ++done_;
    return outcome;
  }

  /// The input as images. One that has no spatial axes is a line.
  [[nodiscard]] Unknowns unknowns() {
    const Axes& axes = state_.forms->forward.domain();
    const mrirecon::Shape shape = axes.extent("x") > 0
                                      ? mrirecon::Shape{axes.extent("x"), axes.extent("y"), axes.extent("z")}
                                      : mrirecon::Shape{axes.elements(), 1, 1};
    return {*state_.device, axes, shape, axes.elements() / voxels(shape), nullptr, unheard_};
  }

  [[nodiscard]] OnIteration on_iteration() const {
    return [this](int done) {
      call_.report(progress_, (static_cast<double>(done_) + static_cast<double>(done) / stop.iterations) /
                                  static_cast<double>(count_));
    };
  }

  std::vector<SolveOutcome> by_cg(const LinearOperator& normal, const Value* b, Value* x) {
    // The axes of simultaneous slices would count each strength once for every slice.
    Unknowns images = unknowns();
    const Axes own = std::exchange(images.axes, Axes::of(images.shape).with(axis::frame, images.frames));
    const Regulariser::Gram gram = choice_.regulariser().quadratic(images, std::vector(images.frames, lambda_));
    const std::vector<float> shift(1, gram.shifts.empty() ? 0 : gram.shifts.front());
    return ConjugateGradient(gram.rest ? normal + reshaped(*gram.rest, own, own) : normal, {1, stop, shift})
        .solve(b, x, Start::zero, on_iteration());
  }

  std::vector<SolveOutcome> by_fista(const LinearOperator& normal, const Value* b, Value* x) {
    const Unknowns images = unknowns();
    const auto proximal = proximal_sum(
        images.device, images.axes.elements(),
        {{[&] { return choice_.regulariser().shrinkage(images); }, std::vector(images.frames, gain_ * lambda_)}});
    const Fista fista{normal, *proximal, 1, false, stop};
    return fista.solve(b, {1.05F * fista.estimate_norms(b).front()}, x, Start::zero, on_iteration());
  }

  /// d^H W d
  [[nodiscard]] double energy_of(const Value* data) const {
    const Index size = state_.forms->forward.range().elements();
    if (!state_.forms->weights) return real_dot(*state_.device, data, data, size);
    Buffer<Value> weighted(*state_.device, size);
    state_.forms->weights->forward(data, weighted.data());
    return real_dot(*state_.device, data, weighted.data(), size);
  }

  /// About the energy of any data that give this right-hand side: |b|^4 / b^H N b. `scratch` has b's size.
  [[nodiscard]] double least_energy(const Value* b, Value* scratch) const {
    const Index size = state_.forms->forward.domain().elements();
    state_.forms->normal.fast.forward(b, scratch);
    const double curvature = real_dot(*state_.device, b, scratch, size);
    return curvature > 0 ? std::pow(real_dot(*state_.device, b, b, size), 2) / curvature : 0;
  }

  OperatorState& state_;
  const Call& call_;
  const Progress& progress_;
  Index count_;
  Index done_ = 0;
  RegularizerChoice choice_;
  float lambda_ = 0;
  /// The factor on the operand in hand.
  float gain_ = 1;
  Journal unheard_;
};

Convergence solve_each(OperatorState& state, bool from_data, std::span<const Complex> in, std::span<Complex> x,
                       const Options& options, const Progress& progress, Stream stream) {
  using Value = mrirecon::Complex;
  const Index size = state.forms->forward.domain().elements();
  const Index each_in = from_data ? state.forms->forward.range().elements() : size;
  const Index count = count_operands(in.size(), each_in, x.size(), size);
  auto worst = std::make_shared<Access::State<Convergence>>();
  with_operands(state, in, x, stream, [&](const Call& call, const Value* given, Value* solution) {
    Solves solves(state, call, options, progress, stream, count);
    worst->tolerance = solves.stop.tolerance;
    Buffer<Value> b = from_data ? Buffer<Value>(*state.device, size) : Buffer<Value>();
    for (Index i = 0; i < count; ++i, given += each_in) {
      if (from_data) state.forms->weighted.adjoint(given, b.data());
      const std::vector<float> residuals =
          solves.solve(from_data ? given : nullptr, from_data ? b.data() : given, solution + i * size).residuals;
      if (!residuals.empty() && (worst->residuals.empty() || residuals.back() > worst->residuals.back()))
        worst->residuals = residuals;
    }
  });
  return Access::wrap<Convergence>(std::move(worst));
}

}  // namespace

std::vector<float> Convergence::residuals() const { return Access::state(*this).residuals; }

bool Convergence::reached_tolerance() const {
  const State& state = Access::state(*this);
  return state.residuals.empty() || state.residuals.back() <= state.tolerance;
}

Convergence Operator::solve(std::span<const Complex> data, std::span<Complex> x, const Options& options,
                            const Progress& progress, Stream stream) const {
  return solve_each(Access::state(*this), true, data, x, options, progress, stream);
}

Convergence Operator::solve_normal(std::span<const Complex> b, std::span<Complex> x, const Options& options,
                                   const Progress& progress, Stream stream) const {
  return solve_each(Access::state(*this), false, b, x, options, progress, stream);
}

}  // namespace mrirecon::v1
