#pragma once

#include "data/protocol.hpp"
#include "engine/file_run.hpp"
#include "reference/reference.hpp"
#include "server/settings.hpp"

namespace mrirecon {

struct SimulateOptions {
  Protocol protocol;
  bool write_coil_maps = false;
  bool write_prior = false;
};

/// Options take effect in the order of their table, so the others modify a workload.
OptionTable simulation_options(SimulateOptions& simulation);

struct SendOptions {
  std::string config = "auto";
  bool paced = false;
  std::optional<double> readout_ms;
  double idle_seconds = 300;
};

/// The command line, parsed. Each subcommand uses some of it.
struct Arguments : RunSettings {
  /// To reconstruct. A subcommand has its one scan among the inputs.
  std::vector<std::string> scans;
  std::filesystem::path output;
  std::filesystem::path report;
  bool quiet = false;
  bool alone = false;
  /// As they were given.
  std::vector<std::string> words;
  SimulateOptions simulation;
  /// These two are for `serve` and `send`. A parameter is NAME=VALUE.
  Address address;
  std::vector<std::string> parameters;
  ServerOptions server;
  SendOptions sending;
  /// For `compare`: the image and the reference, and where they are compared.
  std::pair<std::filesystem::path, std::filesystem::path> compared;
  std::filesystem::path mask;
  /// These two are for `reference`.
  ReferenceFormat reference_format = ReferenceFormat::markdown;
  std::vector<CommandHelp> help;

  /// Null if parsing has answered by itself, with `exit_status`.
  void (*command)(const Arguments&) = nullptr;
  int exit_status = 0;
};

Arguments parse_command_line(int count, char** words);

/// Throws `AlreadySaid` if any scan failed.
void run_reconstruct(const Arguments& given);
void run_info(const Arguments& arguments);
void run_simulate(const Arguments& arguments);
void run_convert(const Arguments& arguments);
void run_compare(const Arguments& arguments);
void run_reference(const Arguments& arguments);
void run_serve(const Arguments& arguments);
void run_send(const Arguments& arguments);
void run_tune(const Arguments& arguments);

}  // namespace mrirecon
