#include "file_results.hpp"

#include "callbacks.hpp"
#include "engine/memory.hpp"
#include "engine/method_options.hpp"
#include "engine/run_options.hpp"

namespace mrirecon::v1 {
namespace {

/// A job's images in memory: one for each series and each volume that the slices form.
class CollectedImages {
 public:
  CollectedImages(const ScanSource& scan, const Job& job)
      : stacks_(job.layout.stacks()), places_(job.layout.slices.size()) {
    check_memory(job);
    for (Index stack = 0; stack < std::ssize(stacks_); ++stack) {
      for (Index i = 0; i < std::ssize(stacks_[stack].slices); ++i) places_[stacks_[stack].slices[i]] = {stack, i};
    }
    for (const Series& series : job.series()) {
      Index earlier = 0;
      for (const Stack& stack : stacks_) {
        std::vector<ImageLabel> labels;
        for (const FrameKey& frame : series.frames) {
          for (const Index slice : stack.slices)
            labels.push_back(label_of(scan, job.layout.slices[slice], series, frame));
        }
        states_.push_back(std::make_shared<Access::State<Image>>(series, stack.geometry, std::move(labels)));
        states_.back()->series_number = &series - job.series().data();
        states_.back()->earlier = std::exchange(earlier, earlier + std::ssize(states_.back()->labels));
      }
    }
  }

  void set(Index series, Index slice, Index frame, std::span<const mrirecon::Complex> image) {
    states_[series * stacks_.size() + places_[slice].first]->set(frame, places_[slice].second, image);
  }

  [[nodiscard]] std::vector<Image> images() const {
    std::vector<Image> all;
    all.reserve(states_.size());
    for (const auto& state : states_) all.push_back(Access::wrap<Image>(state));
    return all;
  }

 private:
  static void check_memory(const Job& job) {
    const double frame = static_cast<double>(voxels(job.layout.grid.image) * std::ssize(job.layout.slices));
    double bytes = 0;
    for (const Series& series : job.series())
      bytes += (series.values == Values::complex ? 8 : 4) * frame * static_cast<double>(series.frames.size());
    if (bytes > static_cast<double>(open_cpu()->available_bytes()))
      throw Error(
          fmt::format("the images take {}, more than the memory; use reconstruct_to_file", format_bytes(bytes)));
  }

  std::vector<Stack> stacks_;
  /// Each slice's stack, and its place there.
  std::vector<std::pair<Index, Index>> places_;
  std::vector<std::shared_ptr<Access::State<Image>>> states_;
};

}  // namespace

RunSettings settings_for(const std::filesystem::path& scan, Options options, const Call& call, const char* device) {
  const std::optional<RegularizerChoice> own = take_denoiser(options, call, {});
  RunSettings settings{.inputs = {scan}, .placement = {device}};
  const OptionTable running{device_option(settings.placement), device_memory_option(settings.placement),
                            threads_option(settings.threads), flag_option("anonymize", settings.anonymize, "")};
  read_options(options, input_file_options(settings.inputs) + method_options(settings.options) + running);
  if (own) settings.options.regularizers = {*own};
  Call::use_threads(settings.threads);
  return settings;
}

Result images_in_memory(FileRun& run, const Job& job, const MakeImages& make) {
  CollectedImages volumes(run.scan(), job);
  if (const std::size_t count = job.layout.stacks().size(); count > 1) {
    run.journal().warn("stacks",
                       fmt::format("the slices are not parallel and evenly spaced, so they form {} images", count));
  }
  make({std::bind_front(&CollectedImages::set, &volumes)});
  return make_result(volumes.images(), run.journal(), format_report(run.record({})));
}

Result images_in_files(FileRun& run, const Job& job, const RunSettings& settings, const std::filesystem::path& output,
                       const MakeImages& make, const std::function<void()>& before_commit) {
  if (output.empty()) throw Error("the output's file name is empty");
  Outputs outputs(settings.inputs.all());
  ImageFiles files(outputs, output, run.scan(), job.layout, job.series(), run.journal());
  make({std::bind_front(&ImageFiles::set, &files)});
  run.journal().timed("write", [&] { files.write(); });
  if (before_commit) before_commit();
  outputs.commit();
  return make_result({}, run.journal(), format_report(run.record(output)));
}

}  // namespace mrirecon::v1
