#include "recon/imaging/combination.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/channels.hpp"
#include "recon/imaging/combination_bodies.hpp"
#include "recon/imaging/partial_fourier.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {
namespace {

class CoilCombiner {
 public:
  CoilCombiner(const CoilCombination& combination, const Task& task, LineFilling filling)
      : by_maps_(combination.by_maps),
        has_maps_(task.known.maps.origin != CoilMaps::Origin::none),
        task_(task),
        device_(task.context.device),
        size_(voxels(task.batch.shape)),
        filling_(std::move(filling)),
        partial_fourier_(device_, combination.partial_fourier, task.context.journal) {}

  bool is_plain() {
    return !filling_.fill && std::ranges::none_of(task_.batch.frames, [&](const Frame& frame) {
      return partial_fourier_.applies(frame.sampling);
    });
  }

  Buffer<Complex> combine(std::span<const Frame> frames, Context& context) {
    context.journal.note("combination", name_of(by_maps_ ? Combination::maps : Combination::root_sum_of_squares));
    std::vector<std::shared_ptr<Fourier>> transforms;
    if (!filling_.fill) {
      transforms = context.planner.plan(frames);
      context.timed("plan", [&] { std::ranges::for_each(transforms, &Fourier::prepare); });
      context.timed("check", [&] { warn_of_thin_trajectories(transforms, 1, context.journal); });
    }

    Buffer<Complex> images(device_, std::ssize(frames) * size_);
    Buffer<Complex> reference(device_, has_maps_ ? size_ : 0);
    reference.zero();
    if (by_maps_) add_channels(device_, maps(), maps(), size_, task_.batch.channels, reference.data());
    for (Index f = 0; f < std::ssize(frames); ++f) {
      const Frame filled =
          filling_.fill ? context.timed("fill", [&] { return filling_.fill(frames[f], context.journal); }) : Frame{};
      const auto transform = filling_.fill ? context.planner.plan({&filled, 1}).front() : transforms[f];
      context.timed("adjoint", [&] {
        combine_frame(transform, filling_.fill ? filled : frames[f], frames[f].sampling, reference,
                      images.data() + f * size_);
      });
    }
    return images;
  }

  [[nodiscard]] Footprint footprint() const {
    const std::vector<Frame>& frames = task_.batch.frames;
    Journal unheard;
    const Frame filled = filling_.fill ? filling_.fill(frames.front(), unheard) : Frame{};
    std::vector<LinearOperator> operators;
    for (const auto& transform : task_.context.planner.plan(filling_.fill ? std::span(&filled, 1) : frames))
      operators.push_back(gridding(transform, transform->channels_at_once()));
    Footprint kept = plans_footprint(operators) + partial_fourier_.footprint(*frames.front().sampling) +
                     held<Complex>(std::ssize(frames) * size_);

    const LinearOperator& one = operators.front();
    Footprint each = held<Complex>((has_maps_ ? size_ : 0) + one.domain().elements()) +
                     one.own_footprint().applied(static_cast<double>(task_.batch.channels) /
                                                 static_cast<double>(one.domain().extent(axis::coil)));
    if (filling_.fill) {
      const Footprint kernels = filling_.footprint(frames.front());
      for (Index f = 0; f < std::ssize(frames) && frames[f].sampling->outline()->number == f; ++f)
        kept += kernels.applied(0);
      each += held<Complex>(filled.channels * filled.size()) + Footprint{.seconds = kernels.seconds_each};
    }
    return kept + each.repeated(std::ssize(frames)).released();
  }

 private:
  [[nodiscard]] const Complex* maps() const { return task_.known.maps.sensitivities.data(); }

  /// Its adjoint takes samples on the host or the device to coil images.
  [[nodiscard]] LinearOperator gridding(const std::shared_ptr<Fourier>& transform, Index channels) const {
    return density_compensation(transform, channels) *
           with_off_resonance(fourier(transform, channels, Weighted::no), task_.known.field);
  }

  /// `acquired` is the frame's sampling before any lines were filled in. By the maps `reference` holds their power, and
  /// otherwise it takes the sum that gives the phase.
  void combine_frame(const std::shared_ptr<Fourier>& transform, const Frame& frame,
                     const std::shared_ptr<const Sampling>& acquired, Buffer<Complex>& reference, Complex* image) {
    const Index at_once = transform->channels_at_once();
    LinearOperator some = gridding(transform, at_once);
    Buffer<Complex> coil_images(device_, at_once * size_);
    device_.zero(image, size_ * sizeof(Complex));
    if (!by_maps_) reference.zero();
    for (Index first = 0; first < frame.channels; first += at_once) {
      const Index count = std::min(at_once, frame.channels - first);
      some = some.part(axis::coil, 0, count);
      some.adjoint(frame.samples.data() + first * frame.size(), coil_images.data());
      partial_fourier_.restore(acquired, coil_images.data(), count);
      const auto add = [&](const Complex* weights, Complex* sum) {
        add_channels(device_, weights, coil_images.data(), size_, count, sum);
      };
      if (has_maps_) add(maps() + first * size_, by_maps_ ? image : reference.data());
      if (!by_maps_) add(coil_images.data(), image);
    }
    if (by_maps_) return for_each(device_, size_, 1, encoding::DivideByPower{reference.data(), image});
    for_each(device_, size_, 1, encoding::SquareRoot{image});
    if (has_maps_) for_each(device_, size_, 1, encoding::TakePhase{reference.data(), image});
  }

  bool by_maps_;
  bool has_maps_;
  Task task_;
  Device& device_;
  Index size_;
  LineFilling filling_;
  PartialFourier partial_fourier_;
};

}  // namespace

CoilCombination choose_combination(const Request& request) {
  const Options& options = request.options;
  if (request.layout.has_shot_phases()) {
    throw Error(
        "the shots of the scan have phases of their own, which the {} pipeline cannot undo; use --pipeline sense, or "
        "give --shot-phases none to join them as they are",
        request.pipeline);
  }
  if (request.has_maps && options.combination == Combination::root_sum_of_squares)
    throw Error("--combine rss does not combine by coil maps; leave out one of it and --coil-maps");
  // A root sum of squares that is given a phase does not have the same noise in both parts.
  const bool by_maps = options.combination == Combination::automatic
                           ? request.has_maps || (options.keep_phase && options.measures_noise())
                           : options.combination == Combination::maps;
  return {by_maps, options.keep_phase, options.partial_fourier_for(options.keep_phase)};
}

Needs needs_of(const CoilCombination& combination, const Request& request) {
  const Options& options = request.options;
  Needs needs{.calibration = {.coil_maps = combination.by_maps || combination.with_phase}, .options = {"combine"}};
  if (!request.layout.cartesian || request.has_field) {
    needs.fourier = {options.accuracy, options.fourier};
    needs.options.insert({"accuracy", "fourier"});
  }
  return needs;
}

Imaging combine_coil_images(const CoilCombination& combination, const Task& task, const LineFilling& filling) {
  const auto combiner = std::make_shared<CoilCombiner>(combination, task, filling);
  return {{[combiner] { return combiner->footprint(); }, std::bind_front(&CoilCombiner::combine, combiner)},
          combination.by_maps,
          combiner->is_plain()};
}

}  // namespace mrirecon
