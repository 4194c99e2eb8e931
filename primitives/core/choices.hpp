#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// What the speed of a primitive's variants depends on: a class of problem, and its size in any one measure.
struct Problem {
  std::string kind;
  double size = 0;
};

/// The variants of a primitive, measured on one problem.
struct Timing {
  std::string primitive;
  Problem problem;
  std::map<std::string, double> seconds;
};

/// What steers the selector on one device, and what it has picked there.
struct Choices {
  /// Variants by the name of their primitive.
  std::map<std::string, std::string> forced;
  std::map<std::string, std::set<std::string>> used;
  /// The variants that could have served each primitive's latest plan.
  std::map<std::string, std::vector<std::string>> offered;
  std::vector<Timing> timings;
};

}  // namespace mrirecon
