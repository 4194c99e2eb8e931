#include "recon/imaging/shot_phases.hpp"

#include <algorithm>

#include "primitives/algebra/elementary.hpp"
#include "primitives/convolution/footprint.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/solvers/cg.hpp"
#include "primitives/vector/dot.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/imaging/encoding.hpp"
#include "recon/imaging/shot_phases_bodies.hpp"
#include "recon/operators/field_bodies.hpp"

namespace mrirecon {
namespace {

// With these counts and the weights below, more work no longer lowered the error of four shots with ten channels.
constexpr int iterations_alone = 30;
constexpr int iterations_joint = 8;
constexpr int first_iterations_joint = 3 * iterations_joint;
constexpr int iterations_of_phase = 6;
constexpr int rounds = 6;

/// The Gaussian within each slice over which a shot's phase is taken to be smooth. Its taps add up to 1.
Convolution::Spec gaussian_for(const Shape& shape) {
  Triple<std::vector<Complex>> taps{{}, {}, {{1, 0}}};
  for (int axis = 0; axis < 2; ++axis) {
    const double deviation = std::max(static_cast<double>(shape[axis]) / 20, 1.0);
    const double area = deviation * std::sqrt(two_pi);
    const auto reach = static_cast<int>(std::ceil(3 * deviation));
    for (int i = -reach; i <= reach; ++i)
      taps[axis].push_back({static_cast<float>(std::exp(-std::pow(i / deviation, 2) / 2) / area), 0});
  }
  return Convolution::Spec::separable(shape, true, taps);
}

LinearOperator smoothing(const Task& task) {
  const LinearOperator blur = convolution_operator(task.context.device, gaussian_for(task.batch.shape));
  return task.batch.slices > 1 ? loop(axis::slice, task.batch.slices, blur) : blur;
}

/// What takes a navigator to its image. It has a transform of its own, which goes when this does. A navigator is short,
/// and its phase is smoothed, so its model leaves out the field.
struct NavigatorModel {
  NavigatorModel(const Frame& navigator, const Task& task)
      : planner(task.context.device, task.context.planner.settings()),
        encoding(without_field(navigator, task)),
        projection(back_projection(encoding, navigator, planner)),
        normal(by_coils(encoding.normal(), *planner.transform_of(navigator))) {}

  LinearOperator without_field(const Frame& navigator, const Task& task) {
    return encoding_through(navigator, task,
                            [transform = fourier(planner.transform_of(navigator), navigator.channels, Weighted::yes)](
                                const Calibration& /*known*/) { return transform; });
  }

  FourierPlanner planner;
  LinearOperator encoding;
  LinearOperator projection;
  LinearOperator normal;
};

/// The estimate for one frame.
class PhaseEstimate {
 public:
  PhaseEstimate(const Task& task, const Frame& frame, std::span<const std::shared_ptr<VoxelFactors>> phases)
      : task_(task),
        device_(task.context.device),
        frame_(frame),
        phases_(phases),
        axes_(image_axes(task)),
        size_(axes_.elements()),
        share_(static_cast<float>(frame.shots.front().size()) / static_cast<float>(voxels(task.batch.shape))) {
    for (const Frame& shot : frame.shots) {
      const LinearOperator encoding = encoding_of(shot, task);
      projections_.push_back(back_projection(encoding, shot, task.context.planner));
      normals_.push_back(by_coils(encoding.normal(), *task.context.planner.transform_of(shot)));
    }
  }

  /// The operators of the shots are not counted, since the solve that follows holds as much.
  [[nodiscard]] Footprint footprint() const {
    const Index shots = std::ssize(normals_);
    Index applications = shots * (iterations_alone + rounds * (iterations_joint + iterations_of_phase + 2));
    Footprint navigating;
    if (!frame_.navigators.empty()) {
      const NavigatorModel model(frame_.navigators.front(), task_);
      navigating = held<Complex>(shots * size_) + plans_footprint({model.projection, model.normal});
      applications += shots * (iterations_alone + 3 * first_iterations_joint);
    }
    // The planner still has the transform of all the lines, if an earlier image had no shots.
    const Footprint earlier = task_.context.planner.transform_of(frame_)->footprint().applied(0);
    // The blur has a plan for each side.
    const Footprint blur = convolution_footprint(device_, gaussian_for(task_.batch.shape));
    return (earlier + blur + blur + held<Complex>((shots + 12) * size_) + navigating +
            normals_.front().own_footprint().applied(static_cast<double>(applications)))
        .released();
  }

  void run(const LinearOperator& blur, Journal& journal) {
    projected_ = Buffer<Complex>(device_, std::ssize(phases_) * size_);
    Buffer<Complex> image(device_, size_);
    Buffer<Complex> work(device_, size_);
    for (Index s = 0; s < std::ssize(phases_); ++s) {
      phases_[s]->prepare();
      projections_[s].unprepared().adjoint(frame_.shots[s].samples.data(), projected(s));
      take_phase(normals_[s], projected(s), blur, phases_[s]->data(), image);
    }
    if (!frame_.navigators.empty()) journal.count("navigated_images", try_navigators(blur, image, work) ? 1 : 0);
    for (int round = 0; round < rounds; ++round) {
      task_.context.on_progress(0);
      solve_jointly(image, work, round == 0 ? Start::zero : Start::guess);
      for (Index s = 0; s < std::ssize(phases_); ++s) refine(s, image, blur, work);
    }
    // The image gets the phase of the first shot, and the shots together weigh as much as the frame.
    const auto size = static_cast<float>(1 / std::sqrt(frame_.repeats()));
    for_each(device_, size_, 1, vector::Fill{{1, 0}, image.data()});
    for_each(device_, size_, 1, field::Multiply<true, false>{phases_[0]->data(), image.data(), work.data()});
    for (const auto& phase : phases_) for_each(device_, size_, 1, shots::Turn{work.data(), 0, size, phase->data()});
  }

 private:
  [[nodiscard]] Complex* projected(Index shot) { return projected_.data() + shot * size_; }
  [[nodiscard]] LinearOperator phase_of(Index shot) const { return shot_phase(device_, axes_, phases_[shot]); }

  [[nodiscard]] LinearOperator with_background(const LinearOperator& normal, float weight) const {
    const Buffer<float>& background = task_.known.maps.background;
    return background.size() > 0 ? normal + diagonal(device_, axes_, background.data(), size_, 0.3F * weight)
                                 : normal.unprepared();
  }

  /// Writes the smoothed phase of the image that solves one set of normal equations.
  void take_phase(const LinearOperator& normal, const Complex* right, const LinearOperator& blur, Complex* phase,
                  Buffer<Complex>& image) {
    ConjugateGradient(with_background(normal, share_), {1, {iterations_alone, 1e-3F}, {3e-4F * share_}})
        .solve(right, image.data());
    Buffer<Complex> smooth(device_, size_);
    blur.forward(image.data(), smooth.data());
    for_each(device_, size_, 1, vector::Fill{{1, 0}, phase});
    for_each(device_, size_, 1, shots::Turn{smooth.data(), 0, 1, phase});
  }

  /// A refocusing pulse between a shot and its navigator turns the phase around, and no header tells whether there is
  /// one. So the phases become the navigators', or their opposites, whichever let one image explain most of the shots'
  /// samples. Returns false, and keeps the phases, if those explain more still.
  bool try_navigators(const LinearOperator& blur, Buffer<Complex>& image, Buffer<Complex>& work) {
    const Index shots = std::ssize(phases_);
    Buffer<Complex> others(device_, shots * size_);
    for (Index s = 0; s < shots; ++s) {
      const NavigatorModel model(frame_.navigators[s], task_);
      model.projection.unprepared().adjoint(frame_.navigators[s].samples.data(), work.data());
      take_phase(model.normal, work.data(), blur, others.data() + s * size_, image);
    }
    const auto explained = [&] {
      solve_jointly(image, work, Start::zero);
      return real_dot(device_, image.data(), work.data(), size_);
    };
    const auto exchange = [&] {
      for (Index s = 0; s < shots; ++s) {
        device_.copy(work.data(), phases_[s]->data(), work.bytes());
        device_.copy(phases_[s]->data(), others.data() + s * size_, work.bytes());
        device_.copy(others.data() + s * size_, work.data(), work.bytes());
      }
    };
    const auto turn_around = [&] {
      for_each(device_, size_, 1, vector::Fill{{1, 0}, image.data()});
      for (const auto& phase : phases_) {
        for_each(device_, size_, 1, field::Multiply<true, false>{phase->data(), image.data(), work.data()});
        device_.copy(phase->data(), work.data(), work.bytes());
      }
    };
    const double by_shots = explained();
    exchange();
    const double as_they_are = explained();
    turn_around();
    const double turned = explained();
    if (as_they_are > turned) turn_around();
    const bool are_better = std::max(as_they_are, turned) > by_shots;
    if (!are_better) exchange();
    return are_better;
  }

  void solve_jointly(Buffer<Complex>& image, Buffer<Complex>& right, Start start) {
    std::optional<LinearOperator> sum;
    right.zero();
    for (Index s = 0; s < std::ssize(phases_); ++s) {
      const LinearOperator own = adjoint(phase_of(s)) * normals_[s] * phase_of(s);
      sum = sum ? *sum + own : own;
      for_each(device_, size_, 1, field::Multiply<true, true>{phases_[s]->data(), projected(s), right.data()});
    }
    const float weight = share_ * static_cast<float>(phases_.size());
    ConjugateGradient(with_background(sum.value(), weight),
                      {1, {start == Start::zero ? first_iterations_joint : iterations_joint, 1e-3F}, {1e-3F * weight}})
        .solve(right.data(), image.data(), start);
  }

  /// Fits a smooth p for which the shot sees its present image times 1 + p, and turns its phase by that.
  void refine(Index shot, const Buffer<Complex>& image, const LinearOperator& blur, Buffer<Complex>& work) {
    const auto seen = std::make_shared<VoxelFactors>(device_, size_);
    seen->prepare();
    phase_of(shot).forward(image.data(), seen->data());
    normals_[shot].unprepared().forward(seen->data(), work.data());
    for_each(device_, size_, 1, vector::Blend<Complex>{projected(shot), 1, work.data(), -1, work.data()});
    const LinearOperator change = shot_phase(device_, axes_, seen) * blur;
    Buffer<Complex> right(device_, size_);
    change.unprepared().adjoint(work.data(), right.data());
    const double mean_power = real_dot(device_, image.data(), image.data(), size_) / static_cast<double>(size_);
    ConjugateGradient(adjoint(change) * normals_[shot] * change,
                      {1, {iterations_of_phase, 1e-2F}, {static_cast<float>(0.02 * mean_power) * share_}})
        .solve(right.data(), work.data());
    blur.forward(work.data(), right.data());
    for_each(device_, size_, 1, shots::Turn{right.data(), 1, 1, phases_[shot]->data()});
  }

  Task task_;
  Device& device_;
  const Frame& frame_;
  std::span<const std::shared_ptr<VoxelFactors>> phases_;
  Axes axes_;
  Index size_;
  /// Of the grid, in one shot.
  float share_;
  std::vector<LinearOperator> projections_;
  std::vector<LinearOperator> normals_;
  /// [shot][voxel]: A^H W d.
  Buffer<Complex> projected_;
};

}  // namespace

ShotPhases::ShotPhases(const Task& task) : task_(task) {
  for (const Frame& frame : task.batch.frames) {
    auto& own = phases_.emplace_back(frame.shots.size());
    for (auto& phase : own) phase = std::make_shared<VoxelFactors>(task.context.device, task.batch.frame_voxels());
  }
}

LinearOperator ShotPhases::of(Index frame, Index shot) const {
  return shot_phase(task_.context.device, image_axes(task_), phases_[frame][shot]);
}

Imaging ShotPhases::estimated_before(Imaging imaging) const {
  if (std::ranges::all_of(phases_, [](const auto& own) { return own.empty(); })) return imaging;
  imaging.footprint = [after = imaging.footprint, *this] {
    const Footprint solving = after();
    const Footprint own = PhaseEstimate(task_, task_.batch.frames.back(), phases_.back()).footprint();
    return solving + own.repeated(std::ssize(phases_));
  };
  imaging.run = [after = imaging.run, *this, is_known = std::make_shared<bool>()](std::span<const Frame> frames,
                                                                                  Context& context) {
    if (std::exchange(*is_known, true)) return after(frames, context);
    context.timed("shot_phases", [&] {
      const LinearOperator blur = smoothing(task_);
      for (std::size_t f = 0; f < frames.size(); ++f) {
        if (phases_[f].empty()) continue;
        context.journal.note("shots", std::ssize(phases_[f]));
        PhaseEstimate(task_, frames[f], phases_[f]).run(blur, context.journal);
      }
    });
    return after(frames, context);
  };
  return imaging;
}

}  // namespace mrirecon
