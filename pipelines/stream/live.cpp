#include "pipelines/memory.hpp"
#include "pipelines/stream/consumer.hpp"
#include "recon/assembly/gather.hpp"
#include "recon/assembly/whitening.hpp"
#include "recon/live/live_solver.hpp"
#include "recon/volume.hpp"

namespace mrirecon {
namespace {

class Live final : public PartConsumer {
 public:
  Live(const ScanHeader& header, const Options& options, Index window, const SideInputs& inputs, const StreamHost& host)
      : header_(header),
        options_(options),
        window_(window),
        inputs_(inputs),
        host_(host),
        series_{"", "realtime", options.keep_phase ? Values::complex : Values::magnitude} {
    if (options.measures_noise()) throw Error("real-time frames have no SNR units or g-factor");
    if (options.virtual_coils || options.regularizer == Regularizer::smooth || !options.sparsity.empty() ||
        options.tolerance != Options{}.tolerance)
      host.journal.warn("options", "virtual-coils, regularizer and tolerance have no effect on real-time frames");
  }

  void take(const Part& part, bool is_last) override {
    std::map<std::pair<FrameKey, std::uint16_t>, Held> images;
    for (const auto& readout : part.readouts) {
      const Counters& counters = readout->header.counters;
      if (is_imaging(readout->header)) images[{FrameKey::of(counters), counters.slice}].push_back(readout);
    }
    for (const auto& readout : part.noise) warn_of_damage(*readout, host_.journal);
    for (const auto& image : images) {
      const auto damaged = std::ranges::find_if(image.second, &HeldReadout::was_damaged);
      damaged == image.second.end() ? solve(image.second, part.noise) : warn_of_damage(**damaged, host_.journal);
    }
    if (is_last && slices_.empty() && part.noise.empty())
      throw Error("the scan has no imaging readouts that can be used");
  }

 private:
  struct Slice {
    ScanLayout layout;
    /// All of the header that a frame needs.
    ScanHeader times;
    std::shared_ptr<void> reserved;
    std::optional<LiveSolver> solver;
    /// The first readout since the solver last started.
    AcquisitionHeader anchor{};
  };

  /// How a slice is read is settled on its first frame.
  void begin(Slice& slice, const Held& readouts, const Held& noise) {
    HeldSource source(header_, readouts);
    source.append(noise);
    const ScanLayout& layout = slice.layout = survey_scan(source, options_.reading, host_.journal);
    slice.times = {.echo_times_ms = source.header.echo_times_ms,
                   .inversion_times_ms = source.header.inversion_times_ms,
                   .echoes_follow = source.header.echoes_follow,
                   .inversions_follow = source.header.inversions_follow};
    if (layout.cartesian || layout.solved.z > 1)
      throw Error("real time needs radial or spiral slices; this scan can go to auto");
    const Index channels = layout.roles.channels;
    const double bytes = LiveSolver::predict_bytes(layout.solved, channels, window_);
    if ((used_bytes_ += bytes) > host_.room_bytes)
      throw Error("real time needs {} of memory, and a scan may have {}", format_bytes(used_bytes_),
                  format_bytes(host_.room_bytes));
    slice.reserved = host_.reserve(host_.device.is_cpu() ? bytes : 0);
    ChannelMixer mixer{channels, channels, std::vector<Complex>(channels * channels)};
    for (Index c = 0; c < channels; ++c) mixer.weights[c * channels + c] = {1, 0};
    if (auto whitening = measure_noise(source, layout, noise.empty() ? inputs_.noise : nullptr,
                                       options_.reading.noise_dwell_us, host_.journal))
      mixer = whitening->mixer;
    host_.device.choices().channel_batch = Choices{}.channel_batch;
    slice.solver.emplace(
        host_.device, gather_trajectory(*cpu_, source, layout, layout.roles.imaging, false, host_.journal),
        LiveSolver::Settings{window_, options_.iterations.value_or(10), options_.lambda.value_or(0.003F),
                             std::min(options_.accuracy, Options{}.accuracy), mixer, layout.conjugate});
    host_.journal.note("pipeline", "realtime");
  }

  void solve(const Held& readouts, const Held& noise) {
    host_.on_progress(0);
    const AcquisitionHeader& first = readouts.front()->header;
    Slice& slice = slices_[{first.counters.slice, first.counters.contrast, first.counters.set}];
    if (!slice.solver) {
      const auto is_blank = [](const auto& readout) {
        return std::ranges::all_of(readout->samples, [](Complex value) { return value.re == 0 && value.im == 0; });
      };
      if (std::ranges::all_of(readouts, is_blank))
        return host_.journal.warn("blank", "frames at the start are all zero, and give no images");
      begin(slice, readouts, noise);
      slice.anchor = first;
    }
    const ScanLayout& layout = slice.layout;
    if (has_moved(slice.anchor, first, layout.grid.voxel_mm.x / 2)) {
      slice.solver->restart();
      slice.anchor = first;
    }
    HeldSource source(slice.times, readouts);
    mrirecon::Slice place{first.counters.slice, layout.slices.front().geometry, {}, {}, true};
    Readouts& all = place.images[FrameKey::of(first.counters)];
    for (const AcquisitionHeader& readout : source.index) {
      if (readout.channels != layout.roles.channels || readout.kept_samples() <= 0)
        throw Error("a readout is empty, or has other channels than the first frame's");
      all.push_back(std::ssize(all));
    }
    const std::vector<Complex> image =
        slice.solver->solve(gather_trajectory(*cpu_, source, layout, all, false, host_.journal));
    host_.on_image({0, series_, label_of(source, place, series_, FrameKey::of(first.counters)),
                    resize_about_centre(image, layout.solved, layout.grid.image)});
  }

  const ScanHeader& header_;
  const Options& options_;
  Index window_;
  const SideInputs& inputs_;
  const StreamHost& host_;
  Series series_;
  std::unique_ptr<Device> cpu_ = open_cpu();
  double used_bytes_ = 0;
  /// By slice, contrast and set.
  std::map<std::array<std::uint16_t, 3>, Slice> slices_;
};

}  // namespace

std::unique_ptr<PartConsumer> reconstruct_live(const ScanHeader& header, const Options& options, Index window,
                                               const SideInputs& inputs, const StreamHost& host) {
  return std::make_unique<Live>(header, options, window, inputs, host);
}

}  // namespace mrirecon
