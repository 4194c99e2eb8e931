#include "primitives/core/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mrirecon {
namespace {

/// A measurement says little about a problem of quite another size.
constexpr double furthest_size_ratio = 16;
/// A variant must win by more than timing noise to displace the untuned choice.
constexpr double needed_gain = 0.95;

std::size_t fastest(const Choices& choices, const std::string& primitive, const Problem& problem,
                    const std::vector<std::string>& names, std::size_t untuned) {
  const Timing* nearest = nullptr;
  double distance = std::log(furthest_size_ratio);
  for (const Timing& timing : choices.timings) {
    if (timing.primitive != primitive || timing.problem.kind != problem.kind) continue;
    const double own = std::abs(std::log(timing.problem.size / problem.size));
    if (own < distance) {
      nearest = &timing;
      distance = own;
    }
  }
  if (nearest == nullptr || !nearest->seconds.contains(names[untuned])) return untuned;
  std::size_t best = untuned;
  double to_beat = needed_gain * nearest->seconds.at(names[untuned]);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto measured = nearest->seconds.find(names[i]);
    if (measured != nearest->seconds.end() && measured->second < to_beat) {
      best = i;
      to_beat = measured->second;
    }
  }
  return best;
}

}  // namespace

std::size_t pick_variant(Device& device, const std::string& primitive, const Problem& problem,
                         const std::vector<std::string>& names, std::size_t untuned) {
  const Choices& choices = device.choices();
  const auto forced = choices.forced.find(primitive);
  if (names.empty()) throw Error("no variant of {} on {} takes this problem", primitive, device.name());
  const std::size_t picked = forced == choices.forced.end() ? fastest(choices, primitive, problem, names, untuned)
                                                            : std::ranges::find(names, forced->second) - names.begin();
  if (picked == names.size()) {
    throw Error("{} on {} has no variant '{}' that takes this problem; it has {}", primitive, device.name(),
                forced->second, fmt::join(names, ", "));
  }
  return picked;
}

void note_variant(Device& device, const std::string& primitive, const std::vector<std::string>& names,
                  std::size_t picked) {
  device.choices().offered[primitive] = names;
  device.choices().used[primitive].insert(names[picked]);
}

}  // namespace mrirecon
