#pragma once

#include "primitives/solvers/solver.hpp"
#include "recon/imaging/direct_unfolding.hpp"
#include "recon/regularisers/penalty.hpp"

namespace mrirecon {

/// |A x - d|^2 in the norm of the density weights, plus a penalty.
struct Objective {
  Penalty penalty;
  StopRule stop;
  /// Whether conjugate gradients go on past the tolerance where lambda is small.
  bool refines_tolerance = false;
};

/// The objective that the options ask for, with `usual` as its regulariser if they name none. Throws if it does not
/// suit the scan, and warns if the scan skips more than it can make up for.
Objective choose_objective(const Request& request, const char* usual);

/// What minimising it needs.
Needs needs_of(const Objective& objective, const Request& request);

/// The signal model of a batch with coil maps: the weighted Fourier transform of each frame, with off-resonance if
/// there is a field map, after the sensitivities.
LinearOperator sense_encoding(const Task& task);

/// Minimises the objective for each frame: by conjugate gradients if it is quadratic, and else by FISTA. The encoding
/// has a block for each frame, whose samples are weighted by the square roots of their density weights. Each solve is
/// recorded in the journal, and checked against the data.
Imaging least_squares(const LinearOperator& encoding, const Objective& objective, const Task& task,
                      const DirectUnfolding& unfolding = {});

}  // namespace mrirecon
