#include "recon/operators/coils.hpp"

#include <algorithm>

#include "engine/method_options.hpp"
#include "operator_state.hpp"
#include "recon/operators/density.hpp"
#include "recon/operators/off_resonance.hpp"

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
  count_maps(model.maps->size(), size);
  return copy_finite(device, "the coil maps", *model.maps);
}

std::shared_ptr<FieldModel> field_of(Device& device, const Model& model, const Sampling& sampling,
                                     const FourierSettings& settings) {
  if (!model.field_hz) return nullptr;
  check_size("the field map", model.field_hz->size(), voxels(sampling.shape));
  Journal unheard;
  return std::make_shared<FieldModel>(device, sampling.shape,
                                      shared(fetch_finite(device, "the field map", *model.field_hz)),
                                      TimeSpan::of(sampling.times_s), settings, is_toeplitz(settings.method), unheard);
}

OperatorState::Forms forms_of_model(OperatorState& state, const Model& model, const FourierSettings& settings) {
  Device& device = *state.device;
  const auto sampling = std::make_shared<Sampling>(checked_sampling(device, model));
  state.maps = checked_maps(device, model, voxels(sampling->shape));
  const Index channels = state.maps.size() / voxels(sampling->shape);
  const bool is_bare = !model.maps && !model.field_hz && !model.weights;
  const auto transform =
      make_nonuniform_fourier(device, sampling, model.maps ? channels : OperatorState::operands_at_once, settings);
  const auto field = field_of(device, model, *sampling, settings);

  state.has_weights = model.weights != nullptr;
  const auto make = [=, has_weights = state.has_weights](Index count, const std::optional<LinearOperator>& first) {
    const auto whole = [&](Weighted weighted) {
      const LinearOperator transformed = with_off_resonance(fourier(transform, count, weighted), field);
      return first ? transformed * *first : transformed;
    };
    // Without maps the channels stay together, so that the normal form can fuse with maps that are applied later.
    return encoding_forms(whole(Weighted::no), whole(Weighted::yes),
                          has_weights ? std::optional(density_compensation(transform, count)) : std::nullopt,
                          first ? transform->channels_at_once() : count, settings.method == FourierMethod::exact);
  };
  if (!model.maps) state.for_several = [make](Index operands) { return make(operands, std::nullopt); };
  OperatorState::Forms forms = make(channels, coils(device, sampling->shape, state.maps.data(), channels));
  if (is_bare) forms.several = fourier(transform, OperatorState::operands_at_once, Weighted::no);
  return forms;
}

}  // namespace

OperatorState::Forms encoding_forms(const LinearOperator& a, const LinearOperator& rooted,
                                    const std::optional<LinearOperator>& weights, Index channels_at_once,
                                    bool is_exact) {
  const auto by_coils = [&](const LinearOperator& each) { return in_batches(each, axis::coil, channels_at_once); };
  const LinearOperator plain = by_coils(mrirecon::adjoint(rooted) * rooted);
  const LinearOperator forward = by_coils(a);
  return {forward,
          weights ? by_coils(*weights * a) : forward,
          {is_exact ? plain : by_coils(rooted.normal()), plain},
          weights};
}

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
  mrirecon::Options method;
  return wrap_operator(options, fourier_options(method), [&](OperatorState& state) {
    return forms_of_model(state, Access::state(model), {method.accuracy, method.fourier});
  });
}

std::vector<float> density_weights(const Shape& image, std::span<const float> trajectory, const Options& options) {
  return Call::run(true, [&](const Call& /*call*/) {
    const Placement placement(options, {});
    Device& device = *placement.device;
    return mrirecon::density_weights(device, checked_shape(image), checked_points(device, image, trajectory)).to_host();
  });
}

}  // namespace mrirecon::v1
