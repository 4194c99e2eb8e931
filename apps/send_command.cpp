#include <future>
#include <numeric>

#include "commands.hpp"
#include "console.hpp"
#include "engine/method_options.hpp"
#include "io/anonymize.hpp"
#include "io/hashes.hpp"
#include "io/images/image_files.hpp"
#include "io/mrd/xml_header.hpp"
#include "output_names.hpp"
#include "server/received_images.hpp"
#include "server/request.hpp"
#include "server/socket.hpp"

namespace mrirecon {
namespace {

/// When each readout is due, in seconds from the first.
std::vector<double> schedule(const Arguments& arguments, const ScanSource& scan) {
  std::vector<double> times(scan.index.size());
  const bool stamped = !scan.index.empty() && scan.index.back().time_stamp > scan.index.front().time_stamp;
  const double step_ms =
      arguments.sending.readout_ms.value_or(arguments.sending.paced ? scan.header.positive("TR").value_or(0) : 0);
  const bool by_stamps = arguments.sending.paced && stamped && !arguments.sending.readout_ms;
  if (arguments.sending.paced && !by_stamps && !(step_ms > 0 && step_ms < 1e5))
    throw Error("the scan has neither time stamps nor a TR to pace it by; give --readout-ms");
  for (std::size_t i = 1; i < times.size(); ++i) {
    // A noise scan may have been made long before.
    const double ticks = static_cast<double>(scan.index[i].time_stamp) - scan.index[i - 1].time_stamp;
    times[i] = times[i - 1] +
               (by_stamps ? std::clamp(ticks * (scan.header.is_siemens() ? 2.5 : 1), 0.0, 1e4) : step_ms) / 1000;
  }
  return times;
}

class Client {
 public:
  Client(const Arguments& arguments, Parameters parameters)
      : arguments_(arguments), parameters_(std::move(parameters)), socket_(Socket::connect(arguments.address)) {}

  /// Returns the seconds from the last readout of each image to its arrival.
  std::vector<double> exchange(ScanSource& scan, const std::vector<double>& due, ReceivedImages& images) {
    auto sending = std::async(std::launch::async, [&] {
      try {
        send(scan, due);
      } catch (...) {
        socket_.end_writing();
        if (!over_) throw;
      }
    });
    std::exception_ptr failure;
    try {
      receive(images);
    } catch (...) {
      failure = std::current_exception();
    }
    over_ = true;
    // A scan that cannot be read is the cause of whatever the server then says.
    if (sending.wait(); unreadable_ || !failure) sending.get();
    if (failure) std::rethrow_exception(failure);
    return latencies_;
  }

 private:
  void be_patient() const {
    if (over_) throw Error("the server has closed");
    if (Clock::now() - heard_.load() > std::chrono::duration<double>(arguments_.sending.idle_seconds)) {
      throw Error("the server took and sent nothing for {} s; raise --idle", arguments_.sending.idle_seconds);
    }
  }

  void write(const std::string& message) {
    unreadable_ = false;
    socket_.write(message, [this] { be_patient(); });
    heard_ = Clock::now();
    unreadable_ = true;
  }

  void send(ScanSource& scan, const std::vector<double>& due) {
    write(config_name_message(arguments_.sending.config));
    write(text_message(MessageId::header,
                       format_xml_header(scan.header, scan.index.empty() ? 0 : scan.index.front().channels)));
    if (!parameters_.empty()) write(text_message(MessageId::text, format_parameters(parameters_)));
    Readouts all(scan.index.size());
    std::iota(all.begin(), all.end(), 0);
    std::uint32_t number = 0;
    const Clock::time_point start = Clock::now();
    scan.read(all, [&](const Acquisition& readout) {
      const std::string message = acquisition_message(readout, number);
      std::this_thread::sleep_until(start + std::chrono::duration<double>(due[number++]));
      if (const std::lock_guard lock(mutex_); is_imaging(readout.header))
        sent_[{readout.header.counters.slice, FrameKey::of(readout.header.counters)}] = Clock::now();
      write(message);
    });
    write(close_message());
  }

  void receive(ReceivedImages& images) {
    const auto read = [this](void* to, std::size_t bytes) { socket_.read(to, bytes, [this] { be_patient(); }); };
    MessageReader reader(read);
    for (Message message = reader.next(); message.id != MessageId::close; message = reader.next()) {
      std::string payload(message.payload_bytes, '\0');
      read(payload.data(), payload.size());
      const Clock::time_point now = heard_ = Clock::now();
      if (message.id == MessageId::image) {
        images.add(message, payload);
        const wire::Image& image = message.image;
        const std::lock_guard lock(mutex_);
        const auto sent = sent_.find(
            {std::uint16_t{image.slice}, FrameKey{image.set, image.repetition, image.phase, image.contrast}});
        if (sent != sent_.end()) latencies_.push_back(std::chrono::duration<double>(now - sent->second).count());
      } else if (message.id == MessageId::text) {
        const std::string& text = message.text;
        if (text.starts_with("ERROR"))
          throw Error("the server says: {}", text.substr(std::min(text.find_first_not_of(' ', 5), text.size())));
        if (!arguments_.quiet || !text.starts_with("INFO")) print_note("the server says: " + text);
      }
    }
  }

  const Arguments& arguments_;
  Parameters parameters_;
  Socket socket_;
  std::atomic<Clock::time_point> heard_ = Clock::now();
  std::atomic<bool> over_ = false;
  /// Whether the sender was last reading the scan, rather than writing to the server.
  bool unreadable_ = false;
  std::mutex mutex_;
  /// By slice and frame.
  std::map<std::pair<std::uint16_t, FrameKey>, Clock::time_point> sent_;
  std::vector<double> latencies_;
};

std::string summary_of(std::vector<double> latencies, double seconds) {
  if (latencies.empty()) return "";
  std::ranges::sort(latencies);
  const auto percentile = [&](Index percent) {
    return 1000 * latencies[ceil_div(percent * std::ssize(latencies), 100) - 1];
  };
  return fmt::format(
      "{} images in {:.2f} s; from the last readout to the image, median {:.1f} ms, 99th percentile {:.1f} ms, longest "
      "{:.1f} ms",
      latencies.size(), seconds, percentile(50), percentile(99), percentile(100));
}

/// The server must not learn the patient either. What the header asks of it goes as parameters instead.
void anonymize_for_server(ScanSource& scan, Parameters& parameters, Journal& journal) {
  if (!scan.header.field_measurement.empty())
    throw Error("the scan names an earlier one as its field map, which the server cannot find under --anonymize");
  if (!scan.header.noise_measurement.empty()) {
    journal.warn("noise",
                 "the scan names an earlier one for its noise, which the server cannot find under --anonymize");
  }
  parameters.merge(parameters_of(scan.header));
  anonymize(scan);
}

}  // namespace

void run_send(const Arguments& arguments) {
  const Inputs inputs = open_inputs(arguments.inputs);
  ScanSource& scan = *inputs.scan;
  Journal journal;
  journal.warnings = scan.warnings;
  Parameters parameters = parse_parameters(arguments.parameters);
  scan.scan_hash = hash_of_scan(scan);
  if (arguments.anonymize) anonymize_for_server(scan, parameters, journal);
  // The output takes its labels from the scan, as the server will read it.
  Options as_served;
  Parameters asked = parameters;
  asked.merge(parameters_of(scan.header));
  // Any other server has parameters of its own, whose values are not checked here.
  OptionTable table = method_options(as_served);
  std::erase_if(table, [](const Option& row) {
    return row.group != "Reading" && row.name != "te" && row.name != "ti" && row.name != "dwell" &&
           row.name != "echo-spacing";
  });
  apply_parameters(asked, table);
  const std::vector<double> due = schedule(arguments, scan);
  const bool is_default = arguments.output.empty();
  const ImagePath output(is_default ? "{}_served.nii.gz" : arguments.output.string(),
                         names_of({arguments.inputs.scan}, arguments.anonymize).front(),
                         is_default || arguments.anonymize, scan.scan_hash, journal);
  Outputs outputs(arguments.inputs.all());
  check_image_path(outputs, output.path());
  ReceivedImages images(File::scratch(folder_of(output.path())));
  const Clock::time_point start = Clock::now();
  const std::vector<double> latencies = Client(arguments, std::move(parameters)).exchange(scan, due, images);
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  if (!images.empty()) images.write(outputs, output.path(), scan, as_served.reading, journal);
  print_outcome(journal, summary_of(latencies, elapsed.count()), output.commit(outputs), arguments.quiet);
}

}  // namespace mrirecon
