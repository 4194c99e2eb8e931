#include "server/request.hpp"

#include <nlohmann/json.hpp>

#include "runs/method_options.hpp"

namespace mrirecon {
namespace {

/// The parameters that a config stands for. Nothing for one that is not known.
std::optional<Parameters> meaning_of(std::string name) {
  name = CLI::detail::to_lower(name);
  if (name.ends_with(".xml")) name.resize(name.size() - 4);
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  Parameters meant;
  if (name.empty() || name == "auto" || name == "realtime" ||
      std::ranges::count(all_pipelines(), name, &Pipeline::name) > 0) {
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
  if (name.ends_with("_snr")) meant["snr-units"] = "true";
  if (name.ends_with("_complex")) meant["complex"] = "true";
  if (name.ends_with("_short") || name.starts_with("generic_cartesian")) meant["pixels"] = "uint16";
  return meant;
}

void set_options(const Parameters& parameters, Request& request) {
  std::string pixels = "float";
  int bits = 12;
  const auto unknown = parse_stream_parameters(parameters, request, [&](CLI::App& app) {
    app.add_flag("--skip", request.skips);
    app.add_option("--pixels", pixels)->check(CLI::IsMember({"float", "uint16"}));
    add_number(app, "--bits", bits, 8, 16, "");
  });
  // An image made without one of these is not the one that was asked for.
  for (const char* name : {"coil-maps", "field-map", "noise", "prior"}) {
    if (std::ranges::count(unknown, name) > 0)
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
  const std::size_t first = text.find_first_not_of(" \t\r\n");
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

Request make_request(const std::string& config, const Parameters& defaults, const ScanHeader& header,
                     const Parameters& given) {
  Parameters all;
  const auto set = [&](std::string name, const std::string& value) {
    std::ranges::replace(name, '_', '-');
    if (!value.empty()) all[name] = value;
  };
  for (const auto& parameter : defaults) set(parameter.first, parameter.second);
  for (const auto& parameter : header.user_parameters) {
    constexpr std::string_view prefix = "mrirecon_";
    if (parameter.first.starts_with(prefix)) set(parameter.first.substr(prefix.size()), parameter.second);
    if (parameter.first == "config") set(parameter.first, parameter.second);
    if (parameter.first == "BitsStored") {
      set("bits", parameter.second);
      set("pixels", "uint16");
    }
  }
  for (const auto& parameter : given) set(parameter.first, parameter.second);

  Request request;
  std::string name = config;
  for (const char* key : {"config", "customconfig"}) {
    if (auto found = all.extract(key)) name = found.mapped();
  }
  if (auto meant = meaning_of(name)) {
    all.merge(*meant);
  } else {
    request.notices.emplace_back("the config is not one that this server knows, so it picks a pipeline from the data");
  }
  request.noise_only = all["pipeline"] == "noise";
  if (request.noise_only) all.erase("pipeline");
  set_options(all, request);
  return request;
}

}  // namespace mrirecon
