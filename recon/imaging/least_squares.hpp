#pragma once

#include "primitives/solvers/solver.hpp"
#include "recon/imaging/direct_unfolding.hpp"
#include "recon/regularisers/penalty.hpp"

namespace mrirecon {

/// |A x - d|^2 in the norm of the density weights, plus a penalty.
struct Objective {
  Penalty penalty;
  StopRule stop;
  /// Whether each frame's tolerance is adapted to its noise and its lambda.
  bool refines_tolerance = false;
};

/// The objective that the options ask for, with `usual` as its regulariser if they name none. Throws if it does not
/// suit the scan, and warns if the scan skips more than it can make up for.
Objective choose_objective(const Request& request, const char* usual);

/// What minimising it needs.
Needs needs_of(const Objective& objective, const Request& request);

/// Minimises the objective for each frame: by conjugate gradients if it is quadratic, and else by FISTA. The encoding
/// has a block for each frame, which is a stack if that has shots. Its samples are weighted by the square roots of
/// their density weights. Each solve is recorded in the journal, and checked against the data.
Imaging least_squares(const LinearOperator& encoding, const Objective& objective, const Task& task,
                      const DirectUnfolding& unfolding = {});

}  // namespace mrirecon
