#include "recon/operators/coils.hpp"

#include <algorithm>

#include "operator_state.hpp"
#include "primitives/vector/dot.hpp"
#include "recon/operators/density.hpp"
#include "recon/operators/off_resonance.hpp"
#include "engine/method_options.hpp"

namespace mrirecon::v1 {

/// Each setter makes a new state, which shares the other arrays. Those that are not given are null.
struct MRIRECON_HIDDEN SignalModel::State {
  using Floats = std::shared_ptr<const std::vector<float>>;

  Shape image;
  Floats trajectory;
  std::optional<std::span<const Complex>> maps = {};
  std::shared_ptr<const std::vector<Complex>> owned_maps = {};
  Floats field_hz = {};
  Floats times_s = {};
  Floats weights = {};
};

namespace {

using Model = Access::State<SignalModel>;

template <class T>
auto shared(T value) {
  return std::make_shared<const T>(std::move(value));
}

Trajectory checked_points(Device& device, const Shape& image, std::span<const float> trajectory) {
  const mrirecon::Shape shape = checked_shape(image);
  const Index axes = std::ssize(image);
  const Index samples = std::ssize(trajectory) / axes;
  if (samples == 0 || samples * axes != std::ssize(trajectory) || samples > std::numeric_limits<std::int32_t>::max())
    throw Error(fmt::format("the trajectory must have {} coordinates for each of 1 to 2^31 samples", axes));
  const std::vector<float> coordinates = fetch_finite(device, "the trajectory", trajectory);
  Trajectory points(samples);
  for (Index i = 0; i < std::ssize(coordinates); ++i) {
    const auto axis = static_cast<int>(i % axes);
    // Measured trajectories overshoot a little. Other units do so by far.
    if (std::abs(coordinates[i]) > 0.6F) {
      throw Error(fmt::format("the trajectory reaches {:.3g}, but must be in cycles per voxel, from -0.5 to 0.5",
                              coordinates[i]));
    }
    if (shape[axis] > 1) points[i / axes][axis] = coordinates[i];
  }
  return points;
}

Sampling checked_sampling(Device& device, const Model& model) {
  Sampling sampling{checked_shape(model.image), checked_points(device, model.image, *model.trajectory)};
  sampling.weights.assign(sampling.size(), 1);
  if (model.weights) {
    check_size("the weights", model.weights->size(), sampling.size());
    sampling.weights = fetch_finite(device, "the weights", *model.weights);
    if (std::ranges::min(sampling.weights) < 0) throw Error("the weights must not be negative");
  }
  if (model.field_hz) {
    check_size("the times", model.times_s->size(), sampling.size());
    sampling.times_s = fetch_finite(device, "the times", *model.times_s);
  }
  return sampling;
}

Buffer<mrirecon::Complex> checked_maps(Device& device, const Model& model, Index size) {
  if (!model.maps) return to_device(device, std::vector<mrirecon::Complex>(size, {1, 0}));
  if (model.maps->empty() || std::ssize(*model.maps) % size != 0)
    throw Error(fmt::format("the coil maps must have a multiple of {} elements, not {}", size, model.maps->size()));
  Buffer<mrirecon::Complex> maps(device, std::ssize(*model.maps));
  check_reach(device, model.maps->data());
  device.copy(maps.data(), model.maps->data(), maps.bytes());
  if (!std::isfinite(real_dot(device, maps.data(), maps.data(), maps.size())))
    throw Error("the coil maps must be finite");
  return maps;
}

class EncodingOperator final : public OperatorState {
 public:
  EncodingOperator(const Model& model, Placement placement, const mrirecon::Options& options)
      : OperatorState(std::move(placement)), is_bare_(!model.maps && !model.field_hz && !model.weights) {
    const auto sampling = std::make_shared<Sampling>(checked_sampling(*device, model));
    input_size = voxels(sampling->shape);
    maps_ = checked_maps(*device, model, input_size);
    const Index coils = maps_.size() / input_size;
    output_size = coils * sampling->size();
    Context context{*device, options, unheard_};
    unit_.shape = sampling->shape;
    unit_.frames.push_back({sampling, is_bare_ ? operands_at_once : coils, {}});
    if (model.field_hz) {
      check_size("the field map", model.field_hz->size(), input_size);
      unit_.off_resonance_hz = fetch_finite(*device, "the field map", *model.field_hz);
      field_.emplace(unit_, context);
    }
    fourier_ = context.planner.plan(unit_.frames).front();
    encoding_.emplace(*device, std::vector{fourier_}, maps_.data(), coils, 1, field_ ? &*field_ : nullptr);
    to_embed_ = is_toeplitz(options.fourier) && options.fourier != FourierMethod::exact;
  }

  void forward(const Value* in, Value* out, Index count) override {
    in_runs(count, [&](Index i, Index run) {
      is_bare_ ? fourier_->forward(in + i * input_size, out + i * output_size, run)
               : encoding_->forward(0, in + i * input_size, out + i * output_size);
    });
  }

  void adjoint(const Value* in, Value* out, Index count) override {
    in_runs(count, [&](Index i, Index run) {
      is_bare_ ? fourier_->adjoint(in + i * output_size, out + i * input_size, run)
               : encoding_->adjoint(0, in + i * output_size, out + i * input_size);
    });
  }

  /// The kernels are built on first use, since they take longer than a transform.
  void normal(const Value* in, Value* out, Index count) override {
    try {
      if (to_embed_) encoding_->embed_toeplitz();
    } catch (...) {
      encoding_->drop_toeplitz();
      throw;
    }
    if (std::exchange(to_embed_, false)) device->trim();
    for (Index i = 0; i < count; ++i) encoding_->normal(in + i * input_size, out + i * input_size);
  }

 private:
  /// A bare transform takes its operands as it would channels.
  static constexpr Index operands_at_once = 8;

  void in_runs(Index count, const std::function<void(Index first, Index run)>& step) const {
    const Index run = is_bare_ ? fourier_->run() : 1;
    for (Index first = 0; first < count; first += run) step(first, std::min(run, count - first));
  }

  Journal unheard_;
  bool is_bare_;
  bool to_embed_ = false;
  Buffer<Value> maps_;
  Batch unit_;
  std::optional<OffResonance> field_;
  std::shared_ptr<Fourier> fourier_;
  std::optional<Encoding> encoding_;
};

}  // namespace

SignalModel::SignalModel(const Shape& image, std::vector<float> trajectory)
    : state_(shared(State{image, shared(std::move(trajectory))})) {}

SignalModel& SignalModel::coil_maps(std::vector<Complex> maps) {
  State changed = Access::state(*this);
  changed.owned_maps = shared(std::move(maps));
  changed.maps = *changed.owned_maps;
  state_ = shared(std::move(changed));
  return *this;
}

SignalModel& SignalModel::borrow_coil_maps(std::span<const Complex> maps) {
  State changed = Access::state(*this);
  changed.maps = maps;
  state_ = shared(std::move(changed));
  return *this;
}

SignalModel& SignalModel::off_resonance(std::vector<float> field_hz, std::vector<float> times_s) {
  State changed = Access::state(*this);
  changed.field_hz = shared(std::move(field_hz));
  changed.times_s = shared(std::move(times_s));
  state_ = shared(std::move(changed));
  return *this;
}

SignalModel& SignalModel::weights(std::vector<float> weights) {
  State changed = Access::state(*this);
  changed.weights = shared(std::move(weights));
  state_ = shared(std::move(changed));
  return *this;
}

Operator encoding(const SignalModel& model, const Options& options) {
  return make_operator([&] {
    mrirecon::Options method;
    Placement placement(options, [&](CLI::App& app) { add_fourier(app, method); });
    return std::make_unique<EncodingOperator>(Access::state(model), std::move(placement), method);
  });
}

std::vector<float> density_weights(const Shape& image, std::span<const float> trajectory, const Options& options) {
  return Call::run(true, [&](const Call& /*call*/) {
    const Placement placement(options, {});
    Device& device = *placement.device;
    return mrirecon::density_weights(device, checked_shape(image), checked_points(device, image, trajectory));
  });
}

}  // namespace mrirecon::v1
