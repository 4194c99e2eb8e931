#include "engine/run_options.hpp"

#include <regex>

namespace mrirecon {

CLI::Option* add_path(CLI::App& app, const char* name, std::filesystem::path& path, const char* help) {
  return app
      .add_option_function<std::string>(
          name, [&path](const std::string& text) { path = text; }, help)
      ->type_name("FILE");
}

void add_matrix(CLI::App& app, const std::function<void(const Shape&)>& take, const char* help) {
  const auto set = [take](const std::string& text) {
    std::smatch match;
    if (text.size() > 20 ||
        !std::regex_match(text, match, std::regex(R"(([1-9]\d{0,4})(?:x([1-9]\d{0,4})(?:x([1-9]\d{0,4}))?)?)"))) {
      throw CLI::ValidationError("--matrix", "must be like 256, 256x192 or 256x192x64");
    }
    take({std::stol(match[1]), std::stol(match[match[2].matched ? 2 : 1]), match[3].matched ? std::stol(match[3]) : 1});
  };
  app.add_option_function<std::string>("--matrix", set, help)->type_name("XxY[xZ]");
}

void add_size(CLI::App& app, std::optional<double>& bytes, const char* help) {
  const auto set = [&bytes](const std::string& text) {
    std::smatch match;
    if (text.size() > 20 ||
        !std::regex_match(text, match, std::regex(R"((\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?)?)", std::regex::icase))) {
      throw CLI::ValidationError("--memory", "must be like 800M or 1.5G");
    }
    const std::size_t thousands =
        match[2].matched ? 1 + std::string("KMGT").find(static_cast<char>(std::toupper(*match[2].first))) : 0;
    bytes = std::ldexp(std::stod(match[1]), 10 * static_cast<int>(thousands));
  };
  app.add_option_function<std::string>("--memory", set, help)->type_name("SIZE");
}

void add_scan_files(CLI::App& app, InputFiles& files) {
  app.option_defaults()->group("Further inputs");
  add_path(app, "--trajectory", files.trajectory, "For a .cfl scan: its trajectory, in BART's layout and units");
  add_matrix(
      app, [&files](const Shape& matrix) { files.matrix = matrix; },
      "With --trajectory: the image matrix (default: the coil maps', or its span)");
  app.add_option("--group", files.group, "The scan's group, in an HDF5 file that holds several")->type_name("NAME");
}

void add_noise_file(CLI::App& app, InputFiles& files) {
  CLI::Option* file = add_path(app, "--noise", files.noise, "A noise scan kept in another file");
  app.add_option("--noise-group", files.noise_group, "Its group")->type_name("NAME")->needs(file);
}

void add_side_files(CLI::App& app, InputFiles& files) {
  add_noise_file(app, files);
  add_path(app, "--coil-maps", files.coil_maps, "Complex NIfTI (x, y, z, coil) or .cfl, in place of the estimate");
  add_path(app, "--prior", files.prior, "A registered anatomical NIfTI, whose edges relax the smoothness penalty");
  add_path(app, "--field-map", files.field_map,
           "A NIfTI, NRRD or .cfl in Hz, or a multi-echo scan to estimate one from");
}

void add_device(CLI::App& app, DeviceOptions& placement) {
  const auto is_device = [](const std::string& text) {
    const bool valid = text.size() < 10 && std::regex_match(text, std::regex(R"(auto|cpu|cuda(:\d+)?)"));
    return std::string(valid ? "" : "must be auto, cpu, cuda or cuda:N");
  };
  app.add_option("--device", placement.device, "Where to compute")->check(is_device)->type_name("auto|cpu|cuda[:N]");
}

void add_threads(CLI::App& app, std::optional<int>& threads) {
  add_number(app, "--threads", threads, 1, 1024, "CPU threads (default: every core)");
}

void add_memory(CLI::App& app, DeviceOptions& placement) {
  add_size(app, placement.memory_bytes, "The most memory to use on the device, such as 800M or 1.5G");
}

}  // namespace mrirecon
