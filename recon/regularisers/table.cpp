#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/regularisers/choice.hpp"
#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

// Each is defined in a file of this folder. A new one is declared here and listed below.
Regulariser spectrum_regulariser();
Regulariser l2_regulariser();
Regulariser smooth_regulariser();
Regulariser wavelet_regulariser();
Regulariser tv_regulariser();
Regulariser llr_regulariser();
Regulariser temporal_tv_regulariser();

std::span<const Regulariser> all_regularisers() {
  static const Regulariser table[] = {spectrum_regulariser(),   l2_regulariser(), smooth_regulariser(),
                                      wavelet_regulariser(),    tv_regulariser(), llr_regulariser(),
                                      temporal_tv_regulariser()};
  return table;
}

const Regulariser& regulariser_named(std::string_view name) {
  const auto found = std::ranges::find(all_regularisers(), name, &Regulariser::name);
  if (found == all_regularisers().end()) throw Error("there is no regulariser '{}'", name);
  return *found;
}

const Regulariser& RegularizerChoice::regulariser() const { return own ? *own : regulariser_named(name); }

}  // namespace mrirecon
