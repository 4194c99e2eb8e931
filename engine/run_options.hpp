#pragma once

#include "engine/device_choice.hpp"
#include "engine/option.hpp"
#include "io/inputs.hpp"

namespace mrirecon {

/// The options that name files, and those that say where to compute.

/// What completes a scan's file.
OptionTable scan_file_options(InputFiles& files);
OptionTable noise_file_options(InputFiles& files);
/// The noise, coil maps, a prior and a field map.
OptionTable side_file_options(InputFiles& files);
/// All files of a run that reads its scan from one.
OptionTable input_file_options(InputFiles& files);

Option device_option(DeviceOptions& placement);
Option device_memory_option(DeviceOptions& placement);
Option threads_option(std::optional<int>& threads);

}  // namespace mrirecon
