#include "recon/imaging/sense_model.hpp"

#include <map>

#include "recon/imaging/encoding.hpp"
#include "recon/imaging/finishing.hpp"
#include "recon/imaging/shot_phases.hpp"

namespace mrirecon {
namespace {

/// A block for each frame, which is a stack where the frame has shots.
LinearOperator sense_encoding(const Task& task, const ShotPhases& phases) {
  std::map<const Fourier*, LinearOperator> made;
  const auto shared = [&](const Frame& part) {
    const Fourier* transform = task.context.planner.transform_of(part).get();
    if (!made.contains(transform)) made.emplace(transform, encoding_of(part, task));
    return made.at(transform);
  };
  std::vector<LinearOperator> blocks;
  for (const Frame& frame : task.batch.frames) {
    std::vector<LinearOperator> shots;
    for (const Frame& shot : frame.shots)
      shots.push_back(shared(shot) * phases.of(std::ssize(blocks), std::ssize(shots)));
    blocks.push_back(shots.empty() ? shared(frame) : stack(axis::shot, shots));
  }
  return block_diagonal(axis::frame, blocks);
}

}  // namespace

Needs needs_of_sense(const Objective& objective, const Request& request) {
  Needs needs = needs_of(objective, request);
  // Direct unfolding, the phases of shots and replicas each need all channels in one place.
  needs.shares_channels = !request.layout.cartesian && !request.layout.epi && !request.layout.has_shot_phases() &&
                          !request.options.solves_again() && request.options.map_sets != 2;
  return needs;
}

Imaging solve_sense(const Objective& objective, const Options& options, const Task& task) {
  task.context.planner.plan(task.batch.frames);
  const ShotPhases phases(task);
  const Imaging solved =
      phases.estimated_before(least_squares(sense_encoding(task, phases), objective, task, DirectUnfolding(task)));
  return at_echo_time(restore_partial_fourier(undo_displacements(solved, task), options, task), options, task);
}

}  // namespace mrirecon
