#include "ranks/packed_journal.hpp"

#include "io/json.hpp"

namespace mrirecon {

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
