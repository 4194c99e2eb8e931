#include "recon/imaging/least_squares.hpp"

#include <algorithm>

#include "primitives/algebra/elementary.hpp"
#include "primitives/algebra/node.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/solvers/cg.hpp"
#include "primitives/solvers/fista.hpp"
#include "primitives/solvers/normal_equations.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/checks/misfit.hpp"
#include "recon/imaging/encoding.hpp"
#include "recon/imaging/series_mean.hpp"
#include "recon/imaging/shared_solve.hpp"

namespace mrirecon {
namespace {

/// The weight of |x|^2 where the calibration saw no signal. Cropping the maps there, as is usual, would erase weak
/// tissue that it missed. This dims that by a quarter at most.
constexpr float background_weight = 0.3F;

LinearOperator plain_normal(const LinearOperator& a) {
  std::optional<LinearOperator> sum;
  for (const LinearOperator& row : rows_of(a)) sum = sum ? *sum + adjoint(row) * row : adjoint(row) * row;
  return sum.value();
}

class LeastSquares {
 public:
  LeastSquares(const LinearOperator& encoding, Objective objective, const Task& task, DirectUnfolding unfolding)
      : encoding_(encoding),
        objective_(std::move(objective)),
        batch_(task.batch),
        known_(task.known),
        planner_(task.context.planner),
        transforms_(planner_.plan(batch_.frames)),
        unfolding_(std::move(unfolding)),
        normal_{of_all_channels(unfolding_.normal().value_or(by_coils(encoding.normal())), fast_form),
                of_all_channels(by_coils(map_blocks(encoding, plain_normal)), plain_form)},
        unknowns_{task.context.device,
                  encoding.domain(),
                  batch_.shape,
                  std::ssize(batch_.frames),
                  known_.anatomy ? &*known_.anatomy : nullptr,
                  task.context.journal,
                  objective_.penalty.states,
                  objective_.penalty.axis_weights} {}

  Buffer<Complex> solve(std::span<const Frame> frames, Context& context) {
    if (levels_.empty()) prepare(context);
    Buffer<Complex> b(context.device, unknowns_.axes.elements());
    context.timed("adjoint", [&] { back_project(frames, b.data()); });
    if (known_.share != nullptr && known_.share->part > 0) return serve(std::move(b));
    if (known_.share != nullptr)
      add_answers(context.device, *known_.share, all_channels(), {b.data(), static_cast<std::size_t>(b.size())});
    Buffer<Complex> x(context.device, b.size());

    std::vector<double> energies;
    for (const SignalLevel& level : levels_) energies.push_back(level.data);
    const auto minimise = [&](const LinearOperator& normal, Complex* solution) {
      const LinearOperator h = with_penalty(normal, gram_);
      return context.timed("solve", [&] {
        const Start start = guess(frames, b.data(), solution);
        return objective_.penalty.is_sparse() ? by_fista(h, b.data(), solution, start, context)
                                              : by_cg(h, b.data(), solution, start, context);
      });
    };
    const std::vector<SolvedProblem> solved = context.timed("check", [&] {
      return solve_with_fall_back(normal_, b.data(), energies, couples(objective_.penalty.grouping()), minimise,
                                  x.data());
    });
    if (known_.share != nullptr) known_.share->end_solve();
    // Noise replicas go the way that the data went.
    if (iterations_.empty() && std::ranges::all_of(solved, &SolvedProblem::fell_back)) normal_.fast = normal_.plain;
    record(solved, context.journal);
    b = {};
    return join_sets(context.device, known_.maps, voxels(batch_.shape), std::move(x));
  }

  [[nodiscard]] Footprint footprint() const {
    const Penalty& penalty = objective_.penalty;
    const Regulariser::Gram gram = gram_for(std::vector<float>(unknowns_.frames));
    const LinearOperator h = with_penalty(normal_.fast, gram);
    Footprint all = held<Complex>(unknowns_.axes.elements());
    Footprint projecting;
    for (Index f = 0; f < unknowns_.frames; ++f) {
      const Frame& first = batch_.frames[f].parts().front();
      const LinearOperator one = back_projection(rows_of(blocks_of(encoding_)[f]).front(), first, planner_);
      projecting += one.own_footprint().applied(static_cast<double>(batch_.frames[f].parts().size())).released();
    }
    if (!batch_.frames.back().shots.empty())
      projecting = (held<Complex>(batch_.frame_voxels()) + projecting).released();

    // A solver usually stops by itself after about 20 iterations, or twice that with a prior or sparsity.
    const StopRule& stop = objective_.stop;
    const std::optional<LinearOperator> factor = preconditioner_for(std::vector<float>(unknowns_.frames));
    const std::optional<LinearOperator> guessing = guess_for(0, std::vector<float>(unknowns_.frames));
    const std::optional<SeriesMean> mean = series_mean();
    const int usual = penalty.is_sparse() || known_.anatomy ? 36 : factor ? 4 : guessing ? 14 : 20;
    const double for_penalty = std::max(h.own_footprint().kept - normal_.fast.own_footprint().kept, 0.0);
    const Footprint solver =
        Footprint{.kept = for_penalty, .peak = for_penalty, .seconds_each = h.own_footprint().seconds_each} +
        (penalty.is_sparse()
             ? penalty.proximal_footprint(unknowns_) +
                   Fista::footprint(unknowns_.axes, unknowns_.frames, guessing || mean ? Start::guess : Start::zero)
             : ConjugateGradient::footprint(unknowns_.axes, {unknowns_.frames, stop, {}, {}, factor})) +
        (factor ? factor->own_footprint() : Footprint{});
    const Footprint solving =
        (mean ? mean->footprint() : Footprint{}) +
        (guessing ? guessing->own_footprint().applied(static_cast<double>(unknowns_.frames)).released() : Footprint{}) +
        solver.applied(stop.tolerance > 0 ? std::min(stop.iterations, usual) : stop.iterations).released();
    return plans_footprint({encoding_, h, factor.value_or(h), guessing.value_or(h)}) + all +
           (all + projecting + fall_back_footprint(normal_, solving)).released();
  }

 private:
  /// The normal forms that processes which share the channels ask each other for.
  enum Form { fast_form, plain_form, mean_form };

  [[nodiscard]] Index all_channels() const { return batch_.frames.front().all_channels(); }

  [[nodiscard]] LinearOperator of_all_channels(const LinearOperator& own, Form form) const {
    const bool leads = known_.share != nullptr && known_.share->part == 0;
    return leads ? summed_over_processes(own, form, *known_.share, all_channels()) : own;
  }

  /// The images of a process that only answers are blank.
  Buffer<Complex> serve(Buffer<Complex> b) const {
    std::vector forms{normal_.fast.unprepared(), normal_.plain.unprepared()};
    if (const std::optional<SeriesMean> mean = series_mean()) forms.push_back(mean->summed_normal());
    serve_solve(*known_.share, b, forms);
    b.zero();
    return b;
  }

  [[nodiscard]] Index channels_at_once() const {
    return std::ranges::min(transforms_, {}, &Fourier::channels_at_once)->channels_at_once();
  }

  [[nodiscard]] LinearOperator by_coils(const LinearOperator& a) const {
    return in_batches(a, axis::coil, channels_at_once());
  }

  void back_project(std::span<const Frame> frames, Complex* b) const {
    const Index size = unknowns_.axes.elements() / unknowns_.frames;
    const OperatorNode* last = nullptr;
    std::optional<LinearOperator> projection;
    for (Index f = 0; f < unknowns_.frames; ++f, b += size) {
      const std::vector<LinearOperator> rows = rows_of(blocks_of(encoding_)[f]);
      Buffer<Complex> further = rows.size() > 1 ? Buffer<Complex>(unknowns_.device, size) : Buffer<Complex>();
      for (std::size_t r = 0; r < rows.size(); ++r) {
        const Frame& part = frames[f].parts()[r];
        if (std::exchange(last, &rows[r].node()) != &rows[r].node())
          projection = back_projection(rows[r], part, planner_);
        projection.value().adjoint(part.samples.data(), r == 0 ? b : further.data());
        if (r > 0) for_each(unknowns_.device, size, 1, vector::Blend<Complex>{b, 1, further.data(), 1, b});
      }
    }
  }

  [[nodiscard]] Regulariser::Gram gram_for(const std::vector<float>& lambdas) const {
    const Penalty& penalty = objective_.penalty;
    return penalty.is_sparse() ? Regulariser::Gram{} : penalty.terms.front().regulariser->quadratic(unknowns_, lambdas);
  }

  [[nodiscard]] DiagonalPenalty diagonal_for(const std::vector<float>& lambdas) const {
    return {known_.maps.has_background() ? known_.maps.background.data() : nullptr, background_weight, lambdas};
  }

  [[nodiscard]] std::optional<LinearOperator> preconditioner_for(const std::vector<float>& lambdas) const {
    return objective_.penalty.is_sparse() ? std::nullopt : unfolding_.preconditioner(diagonal_for(lambdas));
  }

  /// Its adjoint takes a frame's samples from the host to a first guess.
  [[nodiscard]] std::optional<LinearOperator> guess_for(Index frame, const std::vector<float>& lambdas) const {
    const auto found = unfolding_.first_guess(frame, diagonal_for(lambdas), objective_.penalty.is_sparse());
    if (!found) return std::nullopt;
    return by_coils(root_density_compensation(transforms_[frame], batch_.channels) * found->lines *
                    blocks_of(encoding_)[frame]) *
           found->inverse;
  }

  [[nodiscard]] std::optional<SeriesMean> series_mean() const {
    const bool serves = couples(objective_.penalty.grouping()) && !guess_for(0, std::vector<float>(unknowns_.frames));
    return serves ? SeriesMean::of(encoding_, channels_at_once()) : std::nullopt;
  }

  Start guess(std::span<const Frame> frames, const Complex* b, Complex* x) const {
    if (const std::optional<SeriesMean> mean = series_mean()) {
      mean->guess(of_all_channels(mean->summed_normal(), mean_form), b, x);
      return Start::guess;
    }
    const Index size = unknowns_.axes.elements() / unknowns_.frames;
    Start start = Start::zero;
    for (Index f = 0; f < unknowns_.frames; ++f) {
      const std::optional<LinearOperator> found = guess_for(f, guess_lambdas_);
      if (!found) continue;
      if (std::exchange(start, Start::guess) == Start::zero)
        unknowns_.device.zero(x, unknowns_.axes.elements() * sizeof(Complex));
      found->adjoint(frames[f].samples.data(), x + f * size);
    }
    return start;
  }

  [[nodiscard]] LinearOperator with_penalty(LinearOperator h, const Regulariser::Gram& gram) const {
    if (known_.maps.has_background()) {
      h = h + diagonal(h.device(), h.domain(), known_.maps.background.data(), known_.maps.sets * batch_.frame_voxels(),
                       background_weight);
    }
    return gram.rest ? h + *gram.rest : h;
  }

  void prepare(Context& context) {
    Journal& journal = context.journal;
    const FourierSettings& settings = context.planner.settings();
    const bool is_too_large =
        settings.method == FourierMethod::toeplitz && known_.field && !normal_.fast.has(Trait::convolves);
    if (is_too_large) journal.note("fourier_reason", "the field has too many terms for a Toeplitz form of this matrix");
    journal.note("fourier", name_of(is_too_large ? FourierMethod::nufft : settings.method));
    journal.note("voxel_basis", name_of(settings.basis));
    journal.note("regularizer", objective_.penalty.name());

    context.timed("plan", [&] {
      encoding_.prepare_plans();
      normal_.fast.prepare_plans();
    });
    context.timed("check", [&] {
      levels_ = measure_signal(batch_, planner_, unknowns_.axis_weights);
      if (!objective_.penalty.is_sparse() && !known_.anatomy)
        warn_of_thin_trajectories(transforms_, all_channels(), journal);
    });
    tolerances_.assign(levels_.size(), objective_.stop.tolerance);
    for (const SignalLevel& level : levels_)
      guess_lambdas_.push_back(static_cast<float>(lambda_for_noise(level, false)));
    if (objective_.penalty.is_sparse()) return;
    lambdas_ = objective_.penalty.lambdas(levels_, known_.anatomy.has_value());
    gram_ = gram_for(lambdas_);
    preconditioner_ = preconditioner_for(gram_.typical);
    guess_lambdas_ = gram_.typical;
    for (Index f = 0; objective_.refines_tolerance && f < unknowns_.frames; ++f) tolerances_[f] = settled_at(f);
    context.timed("plan", [&] {
      if (gram_.rest) gram_.rest->prepare_plans();
      if (preconditioner_) preconditioner_->prepare_plans();
    });
  }

  /// The residual of conjugate gradients at which a frame has settled.
  [[nodiscard]] float settled_at(Index frame) const {
    const float usual = objective_.stop.tolerance;
    // After the preconditioner the residual is the error in units of each voxel's own noise, and a twentieth of that
    // is not seen.
    if (unfolding_.solves(frame) && gram_.rest)
      return std::clamp(0.05F * static_cast<float>(std::sqrt(levels_[frame].noise_to_signal)), usual / 10, 10 * usual);
    // The error can be the residual over lambda, and the voxels that are hardest to unfold gain their brightness last.
    return std::clamp(0.3F * gram_.typical[frame], usual / 10, usual);
  }

  static OnIteration progress(Context& context, int iterations) {
    return [&context, iterations](int done) { context.on_progress(static_cast<double>(done) / iterations); };
  }

  std::vector<SolveOutcome> by_cg(const LinearOperator& h, const Complex* b, Complex* x, Start start,
                                  Context& context) const {
    // Left to stop by itself, the solver would run longer on a noise replica than on the data, and so amplify more.
    const StopRule stop{objective_.stop.iterations, iterations_.empty() ? objective_.stop.tolerance : 0};
    ConjugateGradient::Settings settings{unknowns_.frames, stop, gram_.shifts, iterations_};
    if (preconditioner_) settings.preconditioner = preconditioner_->unprepared();
    if (stop.tolerance > 0) settings.tolerances = tolerances_;
    std::vector<SolveOutcome> outcomes =
        ConjugateGradient(h, settings).solve(b, x, start, progress(context, stop.iterations));
    // A shift dims what is fully sampled by 1 + lambda. Where lambda follows the noise that is undone, so that frames
    // keep their relative brightness.
    const Index size = unknowns_.axes.elements() / unknowns_.frames;
    for (Index f = 0; !objective_.penalty.terms.front().lambda && f < std::ssize(gram_.shifts); ++f)
      for_each(context.device, size, 1, vector::Scale{x + f * size, 1 + gram_.shifts[f]});
    return outcomes;
  }

  std::vector<SolveOutcome> by_fista(const LinearOperator& h, const Complex* b, Complex* x, Start start,
                                     Context& context) {
    const Penalty& penalty = objective_.penalty;
    const Penalty::Proximal proximal = penalty.proximal(unknowns_, levels_, b);
    lambdas_ = proximal.lambdas;
    Fista fista{h, *proximal.map, unknowns_.frames, penalty.is_shared || couples(penalty.grouping()), objective_.stop};
    // What the data leave open settles at the pace of the thresholds, so the residual has to fall well below them.
    const float tolerance = objective_.stop.tolerance;
    for (Index f = 0; objective_.refines_tolerance && f < unknowns_.frames; ++f)
      fista.tolerances.push_back(std::clamp(0.025F * proximal.relative_thresholds[f], tolerance / 6, tolerance));
    // From zero there is aliasing to remove, which high thresholds do sooner.
    if (start == Start::zero && !couples(penalty.grouping())) fista.decay = 0.82F;
    std::vector<float> norms = fista.estimate_norms(b);
    for (float& norm : norms) norm *= 1.05F;
    return fista.solve(b, norms, x, start, progress(context, objective_.stop.iterations));
  }

  void record(const std::vector<SolvedProblem>& solved, Journal& journal) {
    for (const SolvedProblem& problem : solved) {
      if (!problem.outcome.indefinite) continue;
      throw Error("the solver broke down after {} iterations on slice {}; raise --lambda or lower --accuracy",
                  problem.outcome.residuals.size(), batch_.slice);
    }
    if (!iterations_.empty()) return;
    for (Index f = 0; f < unknowns_.frames; ++f) {
      const SolvedProblem& problem = solved[f];
      iterations_.push_back(static_cast<int>(problem.outcome.residuals.size()));
      if (problem.fell_back) {
        journal.overrule("fourier", name_of(FourierMethod::nufft));
        journal.note("fourier_reason", "the Toeplitz form was not exact enough for so little regularisation");
      }
      const SignalLevel& level = levels_[f];
      const double left = level.data - 2 * problem.x_b + problem.x_normal_x;
      const auto relative = [&](double energy) { return energy > 0 ? std::sqrt(energy / level.data) : 0; };
      journal.solves.push_back({batch_.slice, batch_.labels[f].number, lambdas_[f], problem.outcome.residuals,
                                relative(left), relative(left - level.noise)});
      check_misfit(journal.solves.back(), std::max(objective_.stop.tolerance, tolerances_[f]), journal);
    }
  }

  LinearOperator encoding_;
  Objective objective_;
  const Batch& batch_;
  const Calibration& known_;
  FourierPlanner& planner_;
  std::vector<std::shared_ptr<Fourier>> transforms_;
  DirectUnfolding unfolding_;
  NormalForms normal_;
  Unknowns unknowns_;

  /// The rest is filled in by the first solve, which is that of the data.
  std::vector<SignalLevel> levels_;
  std::vector<float> lambdas_;
  /// Those of the l2 penalty under which the first guess is unfolded.
  std::vector<float> guess_lambdas_;
  std::vector<float> tolerances_;
  Regulariser::Gram gram_;
  std::optional<LinearOperator> preconditioner_;
  std::vector<int> iterations_;
};

}  // namespace

Imaging least_squares(const LinearOperator& encoding, const Objective& objective, const Task& task,
                      const DirectUnfolding& unfolding) {
  const auto problem = task.context.journal.timed(
      "plan", [&] { return std::make_shared<LeastSquares>(encoding, objective, task, unfolding); });
  return {{[problem] { return problem->footprint(); }, std::bind_front(&LeastSquares::solve, problem)}};
}

}  // namespace mrirecon
