#include "io/report/report.hpp"

#include "io/json.hpp"
#include "io/version.hpp"

namespace mrirecon {
namespace {

template <class T>
Json json_of(const T& value) {
  return value;
}

template <class T>
Json json_of(const Triple<T>& value) {
  return {value.x, value.y, value.z};
}

}  // namespace

std::string format_report(const RunRecord& run) {
  const Journal& journal = run.journal;
  Device& device = run.device;
  Json choices = Json::object();
  for (const auto& choice : journal.choices) {
    choices[choice.first] = std::visit([](const auto& value) { return json_of(value); }, choice.second);
  }
  Json primitives = Json::object();
  for (const auto& used : device.choices().used)
    primitives[used.first] = {{"device", device.name()}, {"variants", used.second}};
  Json solves = Json::array();
  for (const SolveRecord& solve : journal.solves) {
    solves.push_back({{"slice", solve.slice},
                      {"frame", solve.frame},
                      {"lambda", solve.lambda},
                      {"iterations", solve.residuals.size()},
                      {"misfit", solve.misfit},
                      {"excess_misfit", solve.excess_misfit},
                      {"residuals", solve.residuals}});
  }
  Json warnings = Json::array();
  for (const auto& warning : journal.warnings) warnings.push_back(warning.second);
  return text_of({{"format", 1},
                  {"version", version()},
                  {"scan", run.scan.string()},
                  {"output", run.output.string()},
                  {"device", device.name()},
                  {"hardware", device.hardware()},
                  {"choices", choices},
                  {"primitives", primitives},
                  {"peak_device_bytes", device.peak_bytes()},
                  {"total_seconds", run.total_seconds},
                  {"stage_seconds", journal.stage_seconds},
                  {"warnings", warnings},
                  {"solves", solves}});
}

}  // namespace mrirecon
