#pragma once

#include "io/inputs.hpp"
#include "engine/device_choice.hpp"
#include "engine/method_options.hpp"

/// The options that name files, and those that say where to compute.
namespace mrirecon {

CLI::Option* add_path(CLI::App& app, const char* name, std::filesystem::path& path, const char* help);
void add_matrix(CLI::App& app, const std::function<void(const Shape&)>& take, const char* help);
void add_size(CLI::App& app, std::optional<double>& bytes, const char* help);

/// What completes a scan's file.
void add_scan_files(CLI::App& app, InputFiles& files);
void add_noise_file(CLI::App& app, InputFiles& files);
/// The noise, coil maps, a prior and a field map.
void add_side_files(CLI::App& app, InputFiles& files);

void add_device(CLI::App& app, DeviceOptions& placement);
void add_threads(CLI::App& app, std::optional<int>& threads);
void add_memory(CLI::App& app, DeviceOptions& placement);

}  // namespace mrirecon
