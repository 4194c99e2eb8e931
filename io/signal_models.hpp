#pragma once

#include <filesystem>

#include "recon/base/curves.hpp"

/// The files that say how the signal changes from contrast to contrast.
namespace mrirecon {

/// A .cfl with the frames on dimension 5 and the coefficients on 6.
Curves read_basis(const std::filesystem::path& path);

/// A .cfl with the frames on dimension 5, and a list of entries on 6 or a grid on 6 and 7. NAME_parameters.cfl has the
/// same extents but for 2 on dimension 5: T1 and T2 in ms.
Dictionary read_dictionary(const std::filesystem::path& path);

/// Text with a header line that names the columns flip_deg and tr_ms, and then a row for each pulse.
Schedule read_schedule(const std::filesystem::path& path);
std::string format_schedule(const Schedule& schedule);

}  // namespace mrirecon
