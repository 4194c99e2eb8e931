#pragma once

#include "engine/option.hpp"
#include "recon/imaging/options.hpp"

namespace mrirecon {

/// The options that say how to reconstruct, with those that the pipelines define. None names a file, so a client of the
/// server may set any of them.
OptionTable method_options(Options& options);

/// Parts of that table.
OptionTable reading_options(ReadingOptions& reading);
OptionTable stopping_options(Options& options);
OptionTable fourier_options(Options& options);

}  // namespace mrirecon
