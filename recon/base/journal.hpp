#pragma once

#include <fmt/core.h>

#include <chrono>

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "primitives/core/shape.hpp"

namespace mrirecon {

struct Exhibits;

/// How the solve for one image went.
struct SolveRecord {
  Index slice;
  Index frame;
  float lambda;
  /// The relative residual after each iteration.
  std::vector<float> residuals;
  /// |A x - d| / |d| in the weighted norm, and the part of it that noise does not explain.
  double misfit;
  double excess_misfit;
};

/// What a run chose, measured and doubted. The steps write here and never print.
class Journal {
 public:
  using Value = std::variant<bool, Index, double, std::string, Shape, Triple<double>>;

  /// Runs `work`, and books its time to a stage, less what it books to stages itself.
  template <class Work>
  auto timed(const char* stage, const Work& work) {
    const Stopwatch watch{stage_seconds[stage], booked_seconds_};
    return work();
  }

  /// Of several values for one name, such as one for each slice, the first stands.
  void note(const std::string& name, Value value) { choices.emplace(name, std::move(value)); }

  /// Of several values for one name, the largest stands.
  void note_largest(const std::string& name, double value) {
    double& largest = std::get<double>(choices.try_emplace(name, value).first->second);
    largest = value > largest ? value : largest;
    rules_[name] = Rule::largest;
  }

  /// This value stands, whatever was noted before.
  void overrule(const std::string& name, Value value) {
    choices[name] = std::move(value);
    rules_[name] = Rule::last;
  }

  /// Adds to a choice that counts something.
  void count(const std::string& name, Index more = 1) {
    std::get<Index>(choices.try_emplace(name, Index{0}).first->second) += more;
    rules_[name] = Rule::sum;
  }

  /// Takes in what a later part of the run wrote in a journal of its own. Its times count by that share.
  void append(const Journal& later, double time_share);

  /// Keeps the first warning on a topic, so that a hundred slices do not raise it a hundred times. Warnings go
  /// into reports, also anonymized ones, so they never quote an input's path or text from a scan.
  void warn(const std::string& topic, const std::string& text) { warnings.emplace(topic, text); }

  std::map<std::string, Value> choices;
  std::map<std::string, std::string> warnings;
  std::map<std::string, double> stage_seconds;
  std::vector<SolveRecord> solves;
  /// Null unless the job asks for them.
  std::shared_ptr<const Exhibits> exhibits;

 private:
  /// How two values for one name combine. Without a rule, the first stands.
  enum class Rule { largest, last, sum };

  struct Stopwatch {
    double& seconds;
    double& booked;
    double booked_before = booked;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

    ~Stopwatch() {
      const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      seconds += elapsed - (booked - booked_before);
      booked = booked_before + elapsed;
    }
  };

  std::map<std::string, Rule> rules_;
  double booked_seconds_ = 0;
};

}  // namespace mrirecon
