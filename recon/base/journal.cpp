#include "recon/base/journal.hpp"

namespace mrirecon {

void Journal::append(const Journal& later, double time_share) {
  for (const auto& choice : later.choices) {
    const auto rule = later.rules_.find(choice.first);
    if (rule == later.rules_.end()) {
      note(choice.first, choice.second);
    } else if (rule->second == Rule::largest) {
      note_largest(choice.first, std::get<double>(choice.second));
    } else if (rule->second == Rule::sum) {
      count(choice.first, std::get<Index>(choice.second));
    } else {
      overrule(choice.first, choice.second);
    }
  }
  warnings.insert(later.warnings.begin(), later.warnings.end());
  if (!exhibits) exhibits = later.exhibits;
  solves.insert(solves.end(), later.solves.begin(), later.solves.end());
  for (const auto& stage : later.stage_seconds) {
    stage_seconds[stage.first] += time_share * stage.second;
    booked_seconds_ += time_share * stage.second;
  }
}

}  // namespace mrirecon
