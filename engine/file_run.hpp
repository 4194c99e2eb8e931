#pragma once

#include "engine/device_choice.hpp"
#include "engine/driver.hpp"
#include "io/images/image_files.hpp"
#include "io/inputs.hpp"
#include "io/report/report.hpp"

namespace mrirecon {

struct RunSettings {
  InputFiles inputs;
  Options options;
  DeviceOptions placement;
  std::optional<int> threads;
  bool anonymize = false;
};

/// Checks that the side inputs can serve this scan, and turns a scan that was given as the field map into one. The
/// options' echo times are that scan's, and are taken out.
void prepare_side_inputs(const ScanHeader& scan, Inputs& inputs, const InputFiles& files, Options& options,
                         Journal& journal);

/// Opens the files, and does that.
Inputs prepare_inputs(const InputFiles& files, Options& options, Journal& journal);

/// One scan's way from its file to images, for the command and the library.
class FileRun {
 public:
  /// Opens and plans. Of `parts` runs of the same scan, this one makes the images of number `part`. If there are too
  /// few of those, the runs divide the channels through `share`, where the method can and that is not null.
  explicit FileRun(RunSettings settings, Index part = 0, Index parts = 1, ChannelShare* share = nullptr);

  /// Has the journal keep the exhibits of a slice in the middle.
  void keep_exhibits();
  void solve(const Sink& sink);

  /// Reserves the files for the whole scan's images. This must outlive the result.
  ImageFiles files_at(Outputs& outputs, const std::filesystem::path& path);

  /// The run so far, for a report.
  RunRecord record(const std::filesystem::path& output);

  [[nodiscard]] const ScanSource& scan() const { return *inputs_.scan; }
  [[nodiscard]] const Job& job() const { return job_; }
  Inputs& inputs() { return inputs_; }
  Journal& journal() { return journal_; }
  Device& device() { return device_.get(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  RunSettings settings_;
  DeviceChoice device_;
  Journal journal_;
  Inputs inputs_;
  Job job_;
};

}  // namespace mrirecon
