#include <algorithm>

#include "engine/stream_options.hpp"
#include "io/json.hpp"
#include "io/version.hpp"
#include "reference/reference.hpp"
#include "server/settings.hpp"

namespace mrirecon {
namespace {

/// The options that the scanner's card offers, with their labels there. The schema allows 14.
constexpr std::pair<const char*, const char*> offered_on_scanner[] = {{"pipeline", "Pipeline"},
                                                                      {"regularizer", "Regulariser"},
                                                                      {"lambda", "Lambda"},
                                                                      {"iterations", "Iterations"},
                                                                      {"virtual-coils", "Virtual coils"},
                                                                      {"combine", "Coil combination"},
                                                                      {"partial-fourier", "Partial Fourier"},
                                                                      {"snr-units", "SNR units"},
                                                                      {"g-factor", "g-factor map"},
                                                                      {"ghosts", "Ghost correction"},
                                                                      {"gradient-delays", "Gradient delays"},
                                                                      {"spikes", "Spike removal"},
                                                                      {"spokes-per-frame", "Spokes per frame"},
                                                                      {"wait", "Wait for the end"}};

Json in_english(const std::string& text) { return {{"en", text}}; }

/// A number is offered as a text. The schema's numbers always have a value, and go in steps of 0.1, while a text can
/// be left empty for the default that follows the scan.
Json parameter_for(const Option& row, const char* label) {
  // Open Recon passes `config` on as the config of the MRD protocol.
  std::string id = row.name == "pipeline" ? "config" : row.name;
  std::erase(id, '-');
  Json parameter{{"id", id}, {"label", in_english(label)}, {"information", in_english(row.help)}};
  if (row.value_name.empty()) {
    parameter.update({{"type", "boolean"}, {"default", false}});
  } else if (std::vector<std::string> words = words_of(row.value_name); !words.empty()) {
    // This one needs a file, and the server opens none.
    std::erase(words, "subspace");
    parameter.update({{"type", "choice"}, {"default", row.default_text}, {"values", Json::array()}});
    for (const std::string& word : words) parameter["values"].push_back({{"id", word}, {"name", in_english(word)}});
  } else {
    parameter.update({{"type", "string"}, {"default", ""}});
  }
  return parameter;
}

}  // namespace

std::string format_open_recon_label() {
  StreamOptions stream;
  const OptionTable table = stream_options(stream);
  Json parameters = Json::array();
  for (const auto& offered : offered_on_scanner)
    parameters.push_back(parameter_for(*std::ranges::find(table, offered.first, &Option::name), offered.second));

  Json regulatory{{"device_trade_name", "mrirecon"},
                  {"production_identifier", version()},
                  {"safety_advices", "This is research software, not a medical device. Do not use it for diagnosis."}};
  for (const char* field : {"manufacturer_address", "made_in", "manufacture_date", "material_number", "gtin", "udi",
                            "special_operating_instructions", "additional_relevant_information"})
    regulatory[field] = "Not applicable";
  return text_of({{"general",
                   {{"id", "mrirecon"},
                    {"name", in_english("mrirecon")},
                    {"version", version()},
                    {"vendor", "The mrirecon developers"},
                    {"information", in_english("Reconstruction from raw data, for research")},
                    {"regulatory_information", regulatory}}},
                  {"reconstruction",
                   {{"transfer_protocol", {{"protocol", "ISMRMRD"}, {"version", "1.4.1"}}},
                    {"port", Address{}.port},
                    {"emitter", "raw"},
                    {"injector", "image"},
                    {"can_process_adjustment_data", true},
                    {"can_use_gpu", false},
                    {"min_count_required_cpu_cores", 1},
                    {"min_required_memory", 8192},
                    {"content_qualification_type", "RESEARCH"}}},
                  {"parameters", parameters}});
}

}  // namespace mrirecon
