#include "server/request.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "engine/method_options.hpp"
#include "pipelines/pipeline.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// The parameters that a config stands for. Nothing for one that is not known.
std::optional<Parameters> meaning_of(const std::string& name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  Parameters meant;
  if (name.empty() || name == "auto" || find_pipeline(name) != nullptr) {
    meant["pipeline"] = name.empty() ? "auto" : name;
  } else if (name.starts_with("default_measurement_dependencies")) {
    meant["pipeline"] = "noise";
  } else if (has("radial") && has("realtime")) {
    meant["pipeline"] = "realtime";
  } else if (has("grappa")) {
    meant["pipeline"] = "grappa";
  } else if (has("sense")) {
    meant["pipeline"] = "sense";
  } else if (has("gridding") || has("fft")) {
    meant["pipeline"] = "direct";
  } else if (!name.starts_with("default") && !name.starts_with("epi") && !name.starts_with("generic_")) {
    return std::nullopt;
  }
  if (has("_snr")) meant["snr-units"] = "true";
  if (has("_complex")) meant["complex"] = "true";
  if (has("_short") || name.starts_with("generic_cartesian")) meant["pixels"] = "uint16";
  return meant;
}

/// The words of a config's name that stand for nothing which is done here. Listing the words that are known, and not
/// those that are not, covers configs yet to be written.
std::string steps_not_applied(const std::string& name) {
  static const std::set<std::string> known{
      "auto",        "cartesian", "cg",      "complex", "cpu",        "default",   "dependencies", "epi",
      "fft",         "float",     "generic", "golden",  "gpu",        "gpusense",  "grappa",       "gridding",
      "measurement", "mode0",     "mode1",   "mode2",   "mode3",      "optimized", "radial",       "realtime",
      "sense",       "short",     "snr",     "spiral",  "unoptimized"};
  std::vector<std::string> words = split(name, '_');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || known.contains(word) || find_pipeline(word) != nullptr;
  });
  return fmt::format("{}", fmt::join(words, ", "));
}

void set_options(const Parameters& parameters, ClientRequest& request) {
  std::string pixels = "float";
  int bits = 12;
  const auto unknown = parse_stream_parameters(
      parameters, request,
      {flag_option("skip", request.skips, ""), number_option("bits", bits, 8, 16, ""),
       word_option(
           "pixels", {"float", "uint16"}, [&](const std::string& word) { pixels = word; }, "")});
  // An image made without one of these is not the one that was asked for.
  for (const char* name : {"coil-maps", "field-map", "noise", "prior"}) {
    if (parameters.contains(name))
      throw Error("the parameter {} names a file, and the server opens none; use the command line", name);
  }
  if (!unknown.empty())
    request.notices.push_back(
        fmt::format("these parameters mean nothing here: {:.200}", fmt::format("{}", fmt::join(unknown, ", "))));
  request.bits = pixels == "uint16" ? bits : 0;
}

}  // namespace

Parameters parse_parameters(const std::vector<std::string>& words) {
  Parameters parameters;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) throw Error("--parameter {} must be NAME=VALUE", word);
    parameters[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return parameters;
}

std::string format_parameters(const Parameters& parameters) {
  return nlohmann::json{{"parameters", parameters}}.dump();
}

Parameters parameters_in(const std::string& text) {
  // The parser itself passes over a byte order mark.
  const std::size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first == std::string::npos || text[first] != '{') return {};
  if (text.size() > 1U << 20U) throw Error("the JSON parameters are longer than the limit of 1 MiB");
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (json.is_discarded()) throw Error("the JSON parameters do not parse");
  Parameters parameters;
  const auto found = json.find("parameters");
  if (found == json.end() || !found->is_object()) return parameters;
  const auto word = [](const nlohmann::json& value) {
    if (value.is_structured())
      throw Error("a JSON parameter must be a text, a number, a truth value or a list of numbers");
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
  };
  for (const auto& entry : found->items()) {
    std::vector<std::string> words;
    if (entry.value().is_array()) std::ranges::transform(entry.value(), std::back_inserter(words), word);
    parameters[entry.key()] = entry.value().is_array() ? fmt::format("{}", fmt::join(words, ",")) : word(entry.value());
  }
  return parameters;
}

Parameters parameters_of(const ScanHeader& header) {
  Parameters parameters;
  for (const auto& parameter : header.user_parameters) {
    constexpr std::string_view prefix = "mrirecon_";
    if (parameter.first.starts_with(prefix)) parameters[parameter.first.substr(prefix.size())] = parameter.second;
    if (parameter.first == "config") parameters.insert(parameter);
    if (parameter.first == "BitsStored") parameters.insert({{"bits", parameter.second}, {"pixels", "uint16"}});
  }
  return parameters;
}

ClientRequest make_request(const std::string& config, const Parameters& defaults, const ScanHeader& header,
                           const Parameters& given) {
  Parameters all;
  for (const Parameters& source : {defaults, parameters_of(header), given}) {
    for (const auto& parameter : source) {
      if (!parameter.second.empty()) all[parameter.first] = parameter.second;
    }
  }

  ClientRequest request;
  std::string name = config;
  for (const char* key : {"config", "customconfig"}) {
    if (auto found = all.extract(key)) name = found.mapped();
  }
  name = lower_case(name);
  if (name.ends_with(".xml")) name.resize(name.size() - 4);
  if (auto meant = meaning_of(name)) {
    all.merge(*meant);
    if (const std::string steps = steps_not_applied(name); !steps.empty() && all["pipeline"] != "noise") {
      request.notices.push_back(fmt::format(
          "the config names steps that this server does not apply, so the images lack them: {:.200}", steps));
    }
  } else {
    request.notices.emplace_back("the config is not one that this server knows, so it picks a pipeline from the data");
  }
  request.noise_only = all["pipeline"] == "noise";
  if (request.noise_only) all.erase("pipeline");
  set_options(all, request);
  return request;
}

}  // namespace mrirecon
