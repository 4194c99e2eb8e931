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

std::string pack_journal(const Journal& journal) {
  Json solves = Json::array();
  for (const SolveRecord& solve : journal.solves)
    solves.push_back({solve.slice, solve.frame, solve.lambda, solve.residuals, solve.misfit, solve.excess_misfit});
  // Unlike the text, this keeps numbers that are not finite.
  std::string packed;
  Json::to_cbor(Json::array({journal.warnings, solves}), packed);
  return packed;
}

void merge_journal(const std::string& packed, Journal& journal) {
  const Json json = Json::from_cbor(packed);
  for (const auto& warning : json[0].items()) journal.warn(warning.key(), warning.value());
  for (const Json& solve : json[1])
    journal.solves.push_back({solve[0], solve[1], solve[2], solve[3], solve[4], solve[5]});
}

}  // namespace mrirecon
