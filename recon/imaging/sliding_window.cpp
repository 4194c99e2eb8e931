#include "recon/imaging/sliding_window.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/replay/replay.hpp"
#include "primitives/solvers/cg.hpp"
#include "primitives/vector/channels.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {
namespace {

/// The frames over which the maps forget.
constexpr Index map_memory = 8;

/// Keeps the few cycles over which sensitivities vary.
std::vector<float> low_pass(const Shape& shape) {
  constexpr double cycles = 7;
  std::vector<float> gains(voxels(shape));
  for (Index cell = 0; cell < voxels(shape); ++cell) {
    const double radius =
        std::hypot(signed_frequency(cell % shape.x, shape.x), signed_frequency(cell / shape.x, shape.y)) / cycles;
    gains[cell] = radius < 6 ? static_cast<float>(std::exp(-radius * radius / 2)) : 0;
  }
  return gains;
}

/// The last few arrays that were put in, and their mean.
template <class T>
class RunningMean {
 public:
  RunningMean(Device& device, Index size, Index count)
      : device_(device), values_(device, count * size), mean_(device, size) {}

  static Footprint footprint(Index size, Index count) { return held<T>((count + 1) * size); }

  /// Where array number `number` goes, in place of the oldest.
  T* slot(Index number) { return values_.data() + number * mean_.size() % values_.size(); }

  /// Takes the mean anew, after this many have been put in.
  void update(Index count) {
    count = std::min(count, values_.size() / mean_.size());
    const float share = 1 / static_cast<float>(count);
    for (Index i = 0; i < count; ++i) {
      for_each(device_, mean_.size(), 1,
               vector::Blend<T>{i == 0 ? slot(0) : mean_.data(), i == 0 ? 0.0F : 1.0F, slot(i), share, mean_.data()});
    }
  }

  [[nodiscard]] const T* mean() const { return mean_.data(); }

 private:
  Device& device_;
  Buffer<T> values_;
  Buffer<T> mean_;
};

/// The mean of the kernels of the window's frames. It rewrites those of its plan with every frame.
class WindowKernels final : public ToeplitzKernels {
 public:
  WindowKernels(const std::shared_ptr<Fourier>& transform, const std::shared_ptr<FieldModel>& field, Index frames)
      : transform_(transform), field_(field), frames_(frames) {
    describe_kernels(*this, transform);
    if (!field) return;
    terms = field->toeplitz_terms();
    phases = field->toeplitz_phases();
    resources.push_back(field);
  }

  void load(Toeplitz& plan, Index /*first*/) override {
    plan_ = &plan;
    maker_ = transform_->kernel_maker(plan.grid());
    window_.emplace(transform_->device(), terms * voxels(plan.grid()), frames_);
  }

  [[nodiscard]] Footprint loading_footprint(const Shape& grid) const override {
    return (field_ ? field_->kernels_footprint(*transform_, grid) : transform_->kernel_footprint(grid).applied(1)) +
           RunningMean<float>::footprint(terms * voxels(grid), frames_);
  }

  /// Takes in the transform's current sampling as frame `number`.
  void add(Index number) {
    const Index size = voxels(plan_->grid());
    const auto keep = [&](Index term, const float* kernel) {
      transform_->device().copy(window_->slot(number) + term * size, kernel, size * sizeof(float));
    };
    field_ ? field_->make_kernels(*transform_, maker_, keep) : keep(0, maker_(nullptr));
    window_->update(number + 1);
    for (Index term = 0; term < terms; ++term) plan_->set_kernel(term, window_->mean() + term * size);
  }

 private:
  std::shared_ptr<Fourier> transform_;
  std::shared_ptr<FieldModel> field_;
  Index frames_;
  Toeplitz* plan_ = nullptr;
  Fourier::KernelMaker maker_;
  std::optional<RunningMean<float>> window_;
};

/// The operators of a window. Making them allocates nothing.
struct WindowOperators {
  WindowOperators(const WindowSettings& settings, const Task& task, const Complex* maps)
      : channels(task.batch.channels),
        field(task.known.field),
        transform(make_nonuniform_fourier(task.context.device, task.batch.frames.front().sampling, channels,
                                          task.context.planner.settings())),
        kernels(std::make_shared<WindowKernels>(transform, field, settings.frames)),
        normal([&] {
          const LinearOperator each_coil = toeplitz_operator(task.context.device, kernels, {axis::coil, channels});
          return sandwich(coils(task.context.device, task.batch.shape, maps, channels), &each_coil);
        }()) {}

  /// Its adjoint takes the samples of the transform's current frame from the host to coil images.
  [[nodiscard]] LinearOperator gridding() const { return coil_gridding(transform, channels, field); }

  Index channels;
  std::shared_ptr<FieldModel> field;
  std::shared_ptr<Fourier> transform;
  std::shared_ptr<WindowKernels> kernels;
  LinearOperator normal;
};

class FrameWindow {
 public:
  FrameWindow(const WindowSettings& settings, const Task& task)
      : device_(task.context.device),
        lambda_(settings.lambda),
        size_(voxels(task.batch.shape)),
        maps_(device_, task.batch.channels * size_),
        operators_(settings, task, maps_.data()),
        solver_(operators_.normal, {1, {settings.iterations, 0}, {settings.lambda}}),
        fft_(plan_fft(device_, volume_transform(task.batch.shape, operators_.channels))),
        blur_(to_device(device_, low_pass(task.batch.shape))),
        coil_images_(device_, maps_.size(), settings.frames),
        mean_coils_(device_, maps_.size()),
        image_(device_, size_),
        b_(device_, size_),
        update_(plan_replay(device_, {[this] { update_image(); }})) {}

  static Footprint footprint(const WindowSettings& settings, const Task& task) {
    const WindowOperators operators(settings, task, nullptr);
    const LinearOperator gridding = operators.gridding();
    const Index size = voxels(task.batch.shape);
    const Index all = task.batch.channels * size;
    const Footprint solver = operators.normal.own_footprint() +
                             ConjugateGradient::footprint(operators.normal.domain(), {1, {settings.iterations, 0}});
    const Footprint one = held<Complex>(2 * all + 2 * size) + held<float>(size) +
                          RunningMean<Complex>::footprint(all, settings.frames) +
                          fft_footprint(task.context.device, volume_transform(task.batch.shape, task.batch.channels)) +
                          plans_footprint({gridding, operators.normal}) + solver.applied(settings.iterations + 1);
    Footprint windows;
    for (Index i = 0; i < settings.series; ++i) windows += one.repeated(i == 0 ? 1 : 0);
    return windows + operators.transform->resampling_footprint() + held<Complex>(size) +
           gridding.own_footprint().applied(1).released();
  }

  [[nodiscard]] const std::shared_ptr<FieldModel>& field() const { return operators_.field; }

  Buffer<Complex> solve(const Batch& batch, double voxel_mm) {
    const Frame& frame = batch.frames.front();
    if (count_ == 0 || has_moved(anchor_, batch.labels.front().first_readout, voxel_mm / 2)) {
      count_ = 0;
      anchor_ = batch.labels.front().first_readout;
      scale_ = batch.image_scale;
      mean_coils_.zero();
      image_.zero();
    }
    if (*frame.sampling != operators_.transform->sampling()) operators_.transform->resample(frame.sampling);

    Complex* newest = coil_images_.slot(count_);
    operators_.gridding().adjoint(frame.samples.data(), newest);
    if (batch.image_scale != scale_)
      for_each(device_, maps_.size(), 1, vector::Scale{newest, batch.image_scale / scale_});
    operators_.kernels->add(count_++);
    coil_images_.update(count_);
    const float fresh = 1 / static_cast<float>(std::min(count_, map_memory));
    for_each(device_, maps_.size(), 1,
             vector::Blend<Complex>{mean_coils_.data(), 1 - fresh, newest, fresh, mean_coils_.data()});
    update_->run();

    // The shift dims the image by 1 + lambda.
    Buffer<Complex> image(device_, size_);
    for_each(device_, size_, 1,
             vector::Blend<Complex>{image_.data(), (1 + lambda_) * scale_ / batch.image_scale, image_.data(), 0,
                                    image.data()});
    return image;
  }

 private:
  void update_image() {
    device_.copy(maps_.data(), mean_coils_.data(), maps_.bytes());
    fft_->execute(maps_.data(), Direction::forward);
    for_each(device_, size_, operators_.channels, vector::Weigh{maps_.data(), blur_.data()});
    fft_->execute(maps_.data(), Direction::inverse);
    normalise_channels(device_, maps_.data(), size_, operators_.channels);
    b_.zero();
    add_channels(device_, maps_.data(), coil_images_.mean(), size_, operators_.channels, b_.data());
    solver_.queue(b_.data(), image_.data(), Start::guess);
  }

  Device& device_;
  float lambda_;
  Index size_;
  Buffer<Complex> maps_;
  WindowOperators operators_;
  ConjugateGradient solver_;
  std::unique_ptr<Fft> fft_;
  Buffer<float> blur_;
  RunningMean<Complex> coil_images_;
  Buffer<Complex> mean_coils_;
  Buffer<Complex> image_;
  Buffer<Complex> b_;
  std::unique_ptr<Replay> update_;

  /// The frames since the window last started, and the first readout and the scale of the first of those.
  Index count_ = 0;
  AcquisitionHeader anchor_{};
  float scale_ = 1;
};

/// By contrast and set.
using Windows = std::map<std::pair<std::uint16_t, std::uint16_t>, std::unique_ptr<FrameWindow>>;

}  // namespace

Imaging sliding_window(const WindowSettings& settings, double voxel_mm, const Task& task) {
  const auto run = [=](std::span<const Frame> /*frames*/, Context& context) {
    const FrameKey& key = task.batch.labels.front().key;
    std::unique_ptr<FrameWindow>& window = task.known.cache.get<Windows>()[{key.contrast, key.set}];
    // Kernels with other terms cannot be summed.
    if (window && window->field() != task.known.field) window.reset();
    if (!window) window = context.timed("plan", [&] { return std::make_unique<FrameWindow>(settings, task); });
    return context.timed("solve", [&] { return window->solve(task.batch, voxel_mm); });
  };
  return {{[=] { return FrameWindow::footprint(settings, task); }, run}};
}

}  // namespace mrirecon
