#pragma once

#include "data/protocol.hpp"
#include "io/inputs.hpp"
#include "pipelines/device_choice.hpp"
#include "server/settings.hpp"

namespace mrirecon {

/// The command line, parsed. Each subcommand uses some of it.
struct Arguments {
  InputFiles inputs;
  std::filesystem::path output;
  std::filesystem::path report;
  Options options;
  DeviceOptions placement;
  std::optional<int> threads;
  bool quiet = false;
  bool anonymize = false;
  Protocol protocol;
  bool write_coil_maps = false;
  bool write_prior = false;
  Address address;
  ServerOptions server;
  std::string config = "auto";
  /// NAME=VALUE
  std::vector<std::string> parameters;
  bool paced = false;
  std::optional<double> readout_ms;

  /// Null if parsing has answered by itself, with `exit_status`.
  void (*command)(const Arguments&) = nullptr;
  int exit_status = 0;
};

Arguments parse_command_line(int count, char** words);

/// Opens the files, and turns a scan that was given as the field map into one.
Inputs prepare_inputs(const Arguments& arguments, Journal& journal);

void run_reconstruct(const Arguments& arguments);
void run_info(const Arguments& arguments);
void run_simulate(const Arguments& arguments);
void run_convert(const Arguments& arguments);
void run_serve(const Arguments& arguments);
void run_send(const Arguments& arguments);
void run_tune(const Arguments& arguments);

}  // namespace mrirecon
