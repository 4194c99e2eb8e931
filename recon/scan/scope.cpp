#include "recon/scan/scope.hpp"

#include "recon/scan/multiband.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {

ScopeOf readout_scopes(const ScanHeader& header, const ReadingOptions& options) {
  const bool shares_references = multiband_factor(header.encodings.front(), options) > 1;
  const ShotPhasing phasing = options.corrections.shot_phases;
  const bool reads_navigators =
      phasing == ShotPhasing::all || (phasing != ShotPhasing::none && !header.diffusion.empty());
  return [=](const AcquisitionHeader& readout) {
    if (!has_role(readout)) return reads_navigators && is_shot_navigator(readout) ? Scope::previous_lines : Scope::none;
    return readout.has_any(Flag::noise) || (shares_references && is_reference(readout)) ? Scope::scan : Scope::slice;
  };
}

}  // namespace mrirecon
