#pragma once

#include "engine/file_run.hpp"
#include "image_state.hpp"

/// From a scan's file and the caller's options to a `Result`.
namespace mrirecon::v1 {

/// A denoiser among the options is called through `call`. `device` is the default.
RunSettings settings_for(const std::filesystem::path& scan, Options options, const Call& call, const char* device);

/// Gives every image of the job to a sink.
using MakeImages = std::function<void(const Sink&)>;

Result images_in_memory(FileRun& run, const Job& job, const MakeImages& make);

/// `before_commit` may be empty, and may throw to leave no file.
Result images_in_files(FileRun& run, const Job& job, const RunSettings& settings, const std::filesystem::path& output,
                       const MakeImages& make, const std::function<void()>& before_commit);

}  // namespace mrirecon::v1
