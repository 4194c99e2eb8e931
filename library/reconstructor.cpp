#include "mrirecon/reconstructor.hpp"

#include <atomic>
#include <cstring>

#include "engine/file_run.hpp"
#include "engine/run_options.hpp"
#include "engine/stream/scan_stream.hpp"
#include "engine/stream_options.hpp"
#include "image_state.hpp"
#include "io/mrd/wire.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/report/report.hpp"
#include "io/tuning_cache.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::v1 {
namespace {

ReceivedReadout hold(std::span<const std::byte> header, std::span<const Complex> samples,
                     std::span<const float> trajectory, Index number) {
  wire::Readout packed;
  if (header.size() != sizeof packed)
    throw Error(fmt::format("an acquisition's header has {} bytes, and this one has {}", sizeof packed, header.size()));
  std::memcpy(&packed, header.data(), sizeof packed);
  ReceivedReadout readout{.header = wire::unpack_checked(packed, number)};
  const AcquisitionHeader& stated = readout.header;
  if (samples.size() != stated.values() || trajectory.size() != stated.trajectory_floats()) {
    throw Error(fmt::format(
        "acquisition {} has {} values and {} coordinates, but its header gives {} samples of {} channels and {} "
        "columns",
        number, samples.size(), trajectory.size(), stated.samples, stated.channels, stated.trajectory_columns));
  }
  readout.trajectory.assign(trajectory.begin(), trajectory.end());
  readout.samples.resize(samples.size());
  std::ranges::transform(samples, readout.samples.begin(), [](Complex value) {
    return mrirecon::Complex{value.real(), value.imag()};
  });
  return readout;
}

}  // namespace

struct MRIRECON_HIDDEN Reconstructor::State {
  enum class Phase { ready, busy, over };

  State(const std::string& xml, const Options& options, OnImage images_to, Progress progress_to)
      : on_image(std::move(images_to)), progress(std::move(progress_to)) {
    if (!on_image) throw Error("a reconstructor needs a callback for its images");
    if (xml.size() > limits::header_bytes)
      throw Error(fmt::format("the XML header is longer than the limit of {} MiB", limits::header_bytes >> 20));
    InputFiles files;
    DeviceOptions placement;
    const OptionTable running{device_option(placement), device_memory_option(placement), threads_option(threads)};
    refuse_unknown(parse_stream_parameters(Access::parameters(options), stream, side_file_options(files) + running));
    Call::use_threads(threads);
    header = parse_xml_header(xml);
    inputs = journal.timed("open", [&] { return open_side_inputs(files, true); });
    prepare_side_inputs(header, inputs, files, stream.options, journal);
    side = inputs.side();
    device = engine.emplace(open_device(placement.device, load_tuning(tuning_file()))).device.get();
    cutter.emplace(cutter_for(header, stream, side.coil_maps != nullptr));
    scan.emplace(header, stream.options, side,
                 StreamHost{*engine, journal, usable_bytes(*device, placement.memory_bytes),
                            [](double /*bytes*/) { return nullptr; }, std::bind_front(&State::deliver, this),
                            std::bind_front(&State::go_on, this)});
  }

  void stop_if_cancelled() const {
    if (cancelled) throw Cancelled("the work was cancelled");
  }

  void go_on(double fraction) const {
    call->report(progress, fraction);
    stop_if_cancelled();
  }

  void deliver(const StreamedImage& made) {
    stop_if_cancelled();
    auto state = std::make_shared<Access::State<Image>>(made.series, made.label.geometry, std::vector{made.label});
    state->set(0, 0, made.values);
    state->series_number = made.series_number;
    state->earlier = delivered[made.series_number]++;
    const auto image = Access::wrap<Image>(std::move(state));
    call->call_back([&] { on_image(image); });
  }

  /// Runs one call's work, and leaves the reconstructor `after`, or over if that throws.
  void work(const Call& current, Phase after, const std::function<void()>& step) {
    stop_if_cancelled();
    if (Phase found = Phase::ready; !phase.compare_exchange_strong(found, Phase::busy)) {
      throw Error(found == Phase::busy ? "the reconstructor is at work in another call"
                                       : "the reconstructor has finished or failed; make one for each scan");
    }
    call = &current;
    Call::use_threads(threads);
    try {
      step();
    } catch (...) {
      phase = Phase::over;
      throw;
    }
    phase = after;
  }

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  OnImage on_image;
  Progress progress;
  StreamOptions stream;
  std::optional<int> threads;
  ScanHeader header;
  Journal journal;
  Inputs inputs;
  SideInputs side;
  std::optional<Engine> engine;
  Device* device = nullptr;
  std::optional<Cutter> cutter;
  std::optional<ScanStream> scan;
  /// By series.
  std::map<Index, Index> delivered;
  const Call* call = nullptr;
  std::atomic<Index> pushed = 0;
  std::atomic<Phase> phase = Phase::ready;
  std::atomic<bool> cancelled = false;
};

Reconstructor::Reconstructor(const std::string& xml_header, const Options& options, OnImage on_image, Progress progress)
    : state_(Call::run(true, [&](const Call& /*call*/) {
        return own(std::make_unique<State>(xml_header, options, std::move(on_image), std::move(progress)));
      })) {}

Reconstructor::Reconstructor(Reconstructor&& other) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&& other) noexcept = default;
Reconstructor::~Reconstructor() = default;

void Reconstructor::push(std::span<const std::byte> header, std::span<const Complex> samples,
                         std::span<const float> trajectory) {
  State& state = Access::state(*this);
  Call::run(!state.device->is_cpu(), [&](const Call& call) {
    ReceivedReadout readout = hold(header, samples, trajectory, state.pushed);
    state.work(call, State::Phase::ready, [&] {
      ++state.pushed;
      for (const Part& part : state.cutter->add(std::move(readout))) state.scan->take(part, false);
    });
  });
}

Result Reconstructor::finish() {
  State& state = Access::state(*this);
  return Call::run(!state.device->is_cpu(), [&](const Call& call) {
    state.work(call, State::Phase::over, [&] { state.scan->take(state.cutter->finish(), true); });
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - state.start;
    return make_result({}, state.journal, format_report({{}, {}, *state.device, state.journal, elapsed.count()}));
  });
}

void Reconstructor::cancel() { Access::state(*this).cancelled = true; }

std::vector<std::string> Reconstructor::warnings() const { return warnings_of(Access::state(*this).journal); }

}  // namespace mrirecon::v1
