#include "recon/imaging/least_squares.hpp"

namespace mrirecon {

Solution solve_least_squares(const Buffer<Complex>& b, Encoding& encoding, const Penalty& penalty, Context& context) {
  const int iterations = context.options.most_iterations();
  const auto apply = [&](const Complex* in, Complex* out) {
    encoding.normal(in, out);
    penalty.add(in, out);
  };
  Solution solution{Buffer<Complex>(context.device, b.size()), {}, penalty.lambdas()};
  solution.outcomes =
      ConjugateGradient(context.device, encoding.unknowns(), encoding.frames(), {iterations, context.options.tolerance})
          .solve(apply, penalty.shifts(), b.data(), solution.images.data(),
                 [&](int done) { context.on_progress(static_cast<double>(done) / iterations); });
  if (!context.options.lambda) penalty.undo_shrinkage(solution.images.data());
  return solution;
}

}  // namespace mrirecon
