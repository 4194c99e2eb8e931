#pragma once

#include <memory>
#include <optional>
#include <string>

namespace mrirecon {

struct Regulariser;

/// A regulariser by its name in their table, with a strength that overrides the general one.
struct RegularizerChoice {
  std::string name;
  std::optional<float> lambda = {};
  /// A caller's own, which is in no table.
  std::shared_ptr<const Regulariser> own = {};

  /// Throws for a name that is not in the table.
  [[nodiscard]] const Regulariser& regulariser() const;
};

}  // namespace mrirecon
