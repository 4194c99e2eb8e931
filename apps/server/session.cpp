#include "server/session.hpp"

#include "console.hpp"
#include "io/files.hpp"
#include "io/mrd/message_writer.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/version.hpp"
#include "server/raw_copy.hpp"
#include "server/scan_worker.hpp"

namespace mrirecon {
namespace {

class Session {
 public:
  Session(Shared& shared, Socket socket)
      : shared_(shared), socket_(std::move(socket)), replies_(socket_, shared.options.idle_seconds) {}

  std::string serve(Index number, const std::optional<std::string>& refusal) {
    std::string summary;
    try {
      if (refusal) throw Error("{}", *refusal);
      if (!shared_.options.raw_folder.empty()) save_raw(number);
      summary = read_scan();
    } catch (const std::bad_alloc&) {
      replies_.fail("the server is out of memory");
    } catch (const std::exception& error) {
      replies_.fail(error.what());
    }
    worker_.reset();
    replies_.close();
    if (!closed_) drain(refusal ? 1 : saves_raw() ? shared_.options.idle_seconds : 5);
    const auto failure = replies_.finish();
    return failure ? "failed: " + *failure : summary;
  }

 private:
  /// A lost copy is told at once, to the client and to the log, whatever becomes of the scan.
  void save_raw(Index number) {
    raw_.emplace(shared_.options.raw_folder, number);
    socket_.on_arrival = [this, number](std::string_view bytes) {
      try {
        raw_->add(bytes);
      } catch (const std::runtime_error& error) {
        print_error(fmt::format("connection {}: the raw data could not be saved: {}", number, error.what()));
        if (header_) {
          tell_of_lost_copy();
        } else {
          owes_news_of_copy_ = true;
        }
      }
    };
  }

  void tell_of_lost_copy() { replies_.say("WARNING", "the server could not save the raw data"); }
  [[nodiscard]] bool saves_raw() const { return raw_ && raw_->is_kept(); }

  void check_patience() const {
    if (Clock::now() > deadline_)
      throw Error("the client sent no data for longer than the server's --idle of {} s", shared_.options.idle_seconds);
    if (shared_.stopping && !header_) throw Error("the server is stopping");
    if (replies_.has_failed() && !saves_raw()) throw Error("the connection has failed");
  }

  void read(void* to, std::size_t bytes) {
    socket_.read(to, bytes, [this] { check_patience(); });
  }

  /// A client that is cut off while it sends may never see why.
  void drain(double seconds) {
    const auto patience = [deadline = seconds_from_now(std::min(seconds, shared_.options.idle_seconds))] {
      if (Clock::now() > deadline) throw Error("enough");
    };
    try {
      while (!socket_.receive(SIZE_MAX, patience).empty()) {
      }
    } catch (const Error&) {
      return;
    }
  }

  std::string read_scan() {
    MessageReader reader([this](void* to, std::size_t bytes) { read(to, bytes); });
    // Only the header and readouts put the deadline off, so chatter cannot hold a place.
    deadline_ = seconds_from_now(shared_.options.idle_seconds);
    for (Message message = reader.next(); message.id != MessageId::close; message = reader.next()) {
      // After a failure the rest is read only so that it is saved.
      if (message.id == MessageId::acquisition && !replies_.has_failed()) {
        attempt([&] { begin(); });
        if (!replies_.has_failed()) {
          take_readout(message.readout);
          message.payload_bytes = 0;
        }
      } else if (!replies_.has_failed()) {
        attempt([&] { take(message); });
      }
      read(nullptr, message.payload_bytes);
      if (message.id == MessageId::acquisition || message.id == MessageId::header)
        deadline_ = seconds_from_now(shared_.options.idle_seconds);
    }
    closed_ = true;
    // Gadgetron's client asks about noise on a connection without a header, and takes only a bare close for an answer.
    if (!header_ || replies_.has_failed()) return "no scan";
    begin();
    std::string summary = worker_->finish();
    replies_.say("INFO", summary);
    return summary;
  }

  /// For work whose failure leaves the stream readable.
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      replies_.fail(error.what());
    }
  }

  void take(Message& message) {
    switch (message.id) {
      case MessageId::config_name:
        config_ = message.text;
        break;
      case MessageId::config_text:
        // A name, or else a chain of gadgets, which is no name that is known.
        config_ = message.text.size() < 256 && message.text.find('<') == std::string::npos ? message.text : "?";
        if (!parameters_in(message.text).empty()) config_.clear();
        [[fallthrough]];
      case MessageId::text:
        if (worker_) break;
        for (auto& parameter : parameters_in(message.text)) parameters_[parameter.first] = std::move(parameter.second);
        if (parameters_.size() > 1000) throw Error("there are over 1000 parameters");
        break;
      case MessageId::header:
        if (header_) throw Error("a second header came; send each scan on a connection of its own");
        if (owes_news_of_copy_) tell_of_lost_copy();
        header_ = parse_xml_header(std::move(message.text));
        break;
      case MessageId::query:
        replies_.send(response_message(message.correlation, fmt::format("mrirecon {}", version())));
        break;
      case MessageId::image:
        throw Error("this server reconstructs raw data, and does not take images");
      default:
        break;
    }
  }

  void begin() {
    if (worker_) return;
    if (!header_) throw Error("a readout came before the header");
    ClientRequest request = make_request(config_, shared_.defaults, *header_, parameters_);
    for (const std::string& notice : request.notices) replies_.say("WARNING", notice);
    worker_.emplace(shared_, socket_.peer(), *header_, std::move(request), account_, replies_);
  }

  void take_readout(const AcquisitionHeader& header) {
    ReceivedReadout readout{.header = header};
    attempt([&] {
      // The rest is for the readout's place in lists and indices.
      readout.charge = shared_.budget.take(account_, static_cast<double>(header.payload_bytes() + 1024), [this] {
        if (Clock::now() > deadline_) throw Error("other scans hold all of the server's memory");
      });
    });
    if (!readout.charge) return read(nullptr, header.payload_bytes());
    readout.trajectory.resize(header.trajectory_floats());
    readout.samples.resize(header.values());
    read(readout.trajectory.data(), bytes_of(readout.trajectory).size());
    read(readout.samples.data(), bytes_of(readout.samples).size());
    attempt([&] { worker_->add(std::move(readout)); });
  }

  Shared& shared_;
  Socket socket_;
  std::optional<RawCopy> raw_;
  /// Until its header has come, a client may be one that takes no text.
  bool owes_news_of_copy_ = false;
  Replies replies_;
  Budget::Account account_;
  Clock::time_point deadline_;
  std::string config_;
  Parameters parameters_;
  std::optional<ScanHeader> header_;
  std::optional<ScanWorker> worker_;
  bool closed_ = false;
};

}  // namespace

std::string serve_connection(Shared& shared, Socket socket, Index number,
                             const std::optional<std::string>& refusal) try {
  return Session(shared, std::move(socket)).serve(number, refusal);
} catch (const std::exception& error) {
  return fmt::format("failed: the server lacks the threads or the memory for it ({})", error.what());
}

}  // namespace mrirecon
