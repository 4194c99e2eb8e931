#pragma once

#include "io/outputs.hpp"
#include "recon/assembly/assembler.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Writes a scan as the pipelines see it (sorted, whitened, in the model's sign, without the oversampling of Cartesian
/// readouts) in BART's layout, with frames along dimension 10 and slices along 13. A trajectory goes to NAME_traj.
void export_cfl_scan(Outputs& outputs, const std::filesystem::path& path, ScanSource& source, const ScanLayout& layout,
                     const Assembler::Settings& settings, Journal& journal);

}  // namespace mrirecon
