#include "mrirecon/scan.hpp"

#include "engine/deliver.hpp"
#include "file_results.hpp"
#include "operator_state.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/imaging/encoding.hpp"

namespace mrirecon::v1 {

struct MRIRECON_HIDDEN Batch::State {
  Shape shape;
  Index channels;
  Counters counters;
  Geometry geometry;
  std::vector<Complex> kspace;
  float scale;
  std::vector<float> trajectory;
  std::vector<float> weights;
  double noise_variance;
  std::vector<Complex> coil_maps;
  Operator encoding;
};

struct MRIRECON_HIDDEN Scan::State : Placement {
  State(Placement placement, RunSettings given)
      : Placement(std::move(placement)), settings(std::move(given)), run(settings), job(run.job()), planner(*device) {
    plans = split_batches(job.batches, 1);
    labels.resize(plans.size());
    job.workers = 1;
    job.calibration.needs.unfolds_slices = false;
  }

  RunSettings settings;
  FileRun run;
  /// The run's own, with one batch and a method that only looks at it.
  Job job;
  std::vector<BatchPlan> plans;
  /// What is needed to place the image of each batch that has been read. These have no samples.
  std::vector<std::optional<mrirecon::Batch>> labels;
  FourierPlanner planner;
  KeptCalibrations calibrations;
};

namespace {

using ScanState = Access::State<Scan>;

std::vector<Complex> as_public(std::span<const mrirecon::Complex> values) {
  const auto* first = reinterpret_cast<const Complex*>(values.data());
  return {first, first + values.size()};
}

/// What an encoding refers to, in a copy that outlasts the slice's calibration.
std::shared_ptr<Calibration> copy_for_encoding(Device& device, const Calibration& known) {
  auto copy = std::make_shared<Calibration>();
  if (known.slices.empty()) {
    copy->maps.sensitivities = Buffer<mrirecon::Complex>(device, known.maps.sensitivities.size());
    device.copy(copy->maps.sensitivities.data(), known.maps.sensitivities.data(), known.maps.sensitivities.bytes());
  }
  copy->field = known.field;
  copy->phases = known.phases;
  copy->descending_phases = known.descending_phases;
  for (const auto& slice : known.slices) copy->slices.push_back(copy_for_encoding(device, *slice));
  return copy;
}

Operator encoding_of_batch(const ScanState& scan, const Task& given, const std::shared_ptr<Fourier>& transform) {
  auto state = own(std::make_unique<OperatorState>(static_cast<const Placement&>(scan)));
  const std::shared_ptr<Calibration> known = copy_for_encoding(*scan.device, given.known);
  const Task task{given.batch, *known, given.context};
  const Frame& frame = task.batch.frames.front();
  state->kept = known;
  state->has_weights = true;
  state->forms = encoding_forms(encoding_of(frame, task, Weighted::no), encoding_of(frame, task),
                                density_compensation(transform, frame.channels), transform->channels_at_once(), false);
  return Access::wrap<Operator>(std::move(state));
}

Batch describe_batch(const ScanState& scan, const Task& task) {
  const mrirecon::Batch& batch = task.batch;
  const Frame& frame = batch.frames.front();
  if (!frame.shots.empty()) {
    throw Error(
        "the shots of an image cannot be joined in k-space, since their phases or their directions differ; only "
        "reconstruct can solve them");
  }
  if (!frame.averages.empty())
    throw Error("the averages of an image differ in phase; set the option axis to average=set to get each by itself");
  const std::shared_ptr<Fourier> transform = task.context.planner.plan(batch.frames).front();
  transform->prepare();
  std::vector<float> trajectory;
  for (Index i = 0; i < frame.size(); ++i) {
    const Triple<double> k = frame.sampling->cycles(i);
    for (int axis = 0; axis < 3; ++axis)
      trajectory.push_back(static_cast<float>(k[axis] / static_cast<double>(batch.shape[axis])));
  }
  Shape shape{batch.shape.x, batch.shape.y, batch.shape.z};
  if (batch.slices > 1) shape.push_back(batch.slices);
  const ImageLabel label = label_of(scan.run.scan(), scan.job.layout.slices[batch.slice], scan.job.series().front(),
                                    batch.labels.front().key);
  Geometry geometry = label.geometry;
  geometry.matrix = batch.shape;
  std::vector<Complex> maps = as_public(task.known.maps.sensitivities.to_host());
  maps.resize(batch.channels * batch.frame_voxels());
  using Record = Access::State<Batch>;
  return Access::wrap<Batch>(std::make_shared<Record>(
      Record{shape, batch.channels, label.readout.counters, geometry,
             as_public({frame.samples.data(), static_cast<std::size_t>(frame.channels * frame.size())}),
             batch.image_scale, std::move(trajectory), transform->weights(), noise_variance_of(batch, frame),
             std::move(maps), encoding_of_batch(scan, task, transform)}));
}

/// Takes a batch through the driver, with a method that only hands it to `look`.
void read_batch(ScanState& scan, Index number, const std::function<void(const Task&)>& look) {
  if (number < 0 || number >= std::ssize(scan.plans))
    throw Error(fmt::format("the scan has {} batches, and none of the number {}", scan.plans.size(), number));
  Call::use_threads(scan.threads);
  scan.job.batches = {scan.plans[number]};
  scan.job.method.plan = [&](const Task& task) {
    const mrirecon::Batch& read = task.batch;
    scan.labels[number] = {read.shape, read.channels, read.slice, {}, read.labels, {}, read.image_scale, read.slices};
    look(task);
    return Work{{}, [] { return std::vector<Images>(); }};
  };
  Allotment all{*scan.device, INFINITY, {1, scan.job.method.needs.fourier.channels_at_once, 1}, &scan.planner};
  Inputs& inputs = scan.run.inputs();
  mrirecon::reconstruct(
      *inputs.scan, scan.job, inputs.side(), [&] { return all; }, scan.run.journal(), {}, &scan.calibrations);
}

/// Runs `work(call)` with the scan to itself.
template <class Work>
auto with_scan(ScanState& scan, const Work& work) {
  return Call::run(!scan.device->is_cpu(), [&](const Call& call) {
    const std::lock_guard lock(*scan.mutex);
    return work(call);
  });
}

void deliver_all(ScanState& scan, const Call& call, const Scan::Method& method, const Sink& sink) {
  const ScanLayout& layout = scan.job.layout;
  for (Index number = 0; number < std::ssize(scan.plans); ++number) {
    Images image{std::vector<mrirecon::Complex>(layout.roles.multiband * voxels(layout.solved))};
    call.call_back([&] { method(number, {reinterpret_cast<Complex*>(image.values.data()), image.values.size()}); });
    if (!scan.labels[number]) read_batch(scan, number, [](const Task& /*task*/) {});
    const mrirecon::Batch& batch = scan.labels[number].value();
    image.scale = batch.image_scale;
    deliver(scan.job, batch, 0, std::move(image), sink);
  }
}

}  // namespace

Shape Batch::shape() const { return Access::state(*this).shape; }
std::int64_t Batch::channels() const { return Access::state(*this).channels; }
int Batch::counter(Counter which) const { return counter_of(Access::state(*this).counters, which); }
std::array<std::array<double, 4>, 4> Batch::voxel_to_lps() const { return matrix_of(Access::state(*this).geometry); }
std::span<const Complex> Batch::kspace() const { return Access::state(*this).kspace; }
float Batch::scale() const { return Access::state(*this).scale; }
std::span<const float> Batch::trajectory() const { return Access::state(*this).trajectory; }
std::span<const float> Batch::weights() const { return Access::state(*this).weights; }
double Batch::noise_variance() const { return Access::state(*this).noise_variance; }
std::span<const Complex> Batch::coil_maps() const { return Access::state(*this).coil_maps; }
Operator Batch::encoding() const { return Access::state(*this).encoding; }

Scan::Scan(const std::filesystem::path& path, const Options& options) {
  state_ = Call::run(true, [&](const Call& call) {
    RunSettings settings = settings_for(path, options, call, "cpu");
    mrirecon::Options& method = settings.options;
    if (method.pipeline != "auto" || !method.regularizers.empty() || method.lambda || method.map_sets ||
        method.solves_again()) {
      throw Error("a scan that is opened is solved by the caller, and takes no options for a pipeline's solver");
    }
    method.pipeline = "sense";
    method.map_sets = 1;
    Options queue;
    queue.set("device", std::exchange(settings.placement.device, "cpu"));
    if (settings.threads) queue.set("threads", *settings.threads);
    auto state = own(std::make_unique<State>(Placement(queue, {}), std::move(settings)));
    state->job.method.series.front().description = "the caller's own method";
    return state;
  });
}

std::int64_t Scan::size() const { return std::ssize(Access::state(*this).plans); }

Batch Scan::batch(std::int64_t number) const {
  State& scan = Access::state(*this);
  return with_scan(scan, [&](const Call& /*call*/) {
    std::optional<Batch> batch;
    read_batch(scan, number, [&](const Task& task) { batch = describe_batch(scan, task); });
    return batch.value();
  });
}

std::vector<std::string> Scan::warnings() const {
  State& scan = Access::state(*this);
  const std::lock_guard lock(*scan.mutex);
  return warnings_of(scan.run.journal());
}

Result Scan::images(const Method& method) const {
  State& scan = Access::state(*this);
  return with_scan(scan, [&](const Call& call) {
    return images_in_memory(scan.run, scan.job, [&](const Sink& sink) { deliver_all(scan, call, method, sink); });
  });
}

Result Scan::write(const std::filesystem::path& output, const Method& method) const {
  State& scan = Access::state(*this);
  return with_scan(scan, [&](const Call& call) {
    return images_in_files(scan.run, scan.job, scan.settings, output,
                           [&](const Sink& sink) { deliver_all(scan, call, method, sink); }, {});
  });
}

}  // namespace mrirecon::v1
