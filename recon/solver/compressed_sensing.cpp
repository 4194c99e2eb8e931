#include "recon/solver/compressed_sensing.hpp"

#include "recon/solver/fista.hpp"
#include "recon/solver/sparse_penalty.hpp"

namespace mrirecon {

Solution solve_sparse(const Buffer<Complex>& b, Encoding& encoding, const Penalty& penalty,
                      std::span<const SignalLevel> levels, bool alike, Context& context) {
  const Options& options = context.options;
  const int iterations = options.most_iterations();
  SparsePenalty sparse(context.device, encoding.fourier(0).sampling().shape, options, levels, b.data(), alike);
  const Fista fista{context.device,
                    encoding.unknowns(),
                    encoding.frames(),
                    [&](const Complex* in, Complex* out) {
                      encoding.normal(in, out);
                      penalty.add(in, out);
                    },
                    std::bind_front(&SparsePenalty::shrink, &sparse),
                    {iterations, options.tolerance},
                    [&](int done) { context.on_progress(static_cast<double>(done) / iterations); }};
  const float largest = fista.estimate_norm(b.data()) * 1.05F;
  Solution solution{Buffer<Complex>(context.device, b.size()), {}, sparse.lambdas()};
  solution.outcomes = fista.solve(b.data(), largest, solution.images.data());
  return solution;
}

}  // namespace mrirecon
