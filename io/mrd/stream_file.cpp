#include "io/mrd/stream_file.hpp"

#include "io/mrd/message_reader.hpp"
#include "io/mrd/xml_header.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/shortfall.hpp"

namespace mrirecon {
namespace {

class StreamFile final : public ScanSource {
 public:
  StreamFile(File file, std::FILE* pipe) : file_(std::move(file)), pipe_(pipe), size_(file_.size()) {
    std::string first(8, '\0');
    first.resize(std::min<std::uint64_t>(first.size(), fill_to(first.size())));
    file_.read(0, first.data(), first.size());
    refuse_known_format(first);
    if (!MessageReader::can_begin(first))
      throw Error("the input is {}", first.empty() ? "empty" : "not an MRD v1 stream");

    try {
      read_messages();
    } catch (const Truncated&) {
      keep_whole_repetitions();
      return;
    }
    if (header.xml.empty()) throw Error("the stream has no XML header");
    if (pipe == nullptr && position_ < size_)
      throw Error("the stream goes on after its close message; convert one measurement to each file");
  }

  Acquisition fetch(Index i, ReadoutBuffer& buffer) override {
    const Acquisition readout = buffer.fit(index[i]);
    file_.read(offsets_[i], buffer.trajectory.data(), readout.trajectory.size_bytes());
    file_.read(offsets_[i] + readout.trajectory.size_bytes(), buffer.samples.data(), readout.samples.size_bytes());
    return readout;
  }

  std::vector<Waveform> breathing() override { return waveforms_; }

 private:
  struct Truncated {};

  void read_messages() {
    MessageReader reader([this](void* to, std::size_t bytes) { take(to, bytes); });
    for (Message message = reader.next(); message.id != MessageId::close; message = reader.next()) {
      const std::uint64_t payload = position_;
      take(nullptr, message.payload_bytes);
      if (message.id == MessageId::header) {
        if (!header.xml.empty()) throw Error("the stream has two headers; convert one measurement to each file");
        header = parse_xml_header(std::move(message.text));
      } else if (message.id == MessageId::acquisition) {
        index.push_back(message.readout);
        offsets_.push_back(payload);
      } else if (message.breathing_samples > 0) {
        Waveform& stretch = waveforms_.emplace_back(Waveform{message.time_stamp, message.sample_us, {}});
        stretch.values.resize(message.breathing_samples);
        file_.read(payload, stretch.values.data(), stretch.values.size() * sizeof(std::uint32_t));
      }
    }
  }

  /// This is what the server saves of a connection that dropped.
  void keep_whole_repetitions() {
    const std::string fault =
        fmt::format("the stream is truncated: it ends at acquisition {}, without its close message", index.size());
    keep_only(keep_repetitions(*this, whole_repetitions(*this), fault), offsets_);
  }

  /// Copies from the pipe until the file has that size or the pipe ends, and returns the size.
  std::uint64_t fill_to(std::uint64_t wanted) {
    while (pipe_ != nullptr && size_ < wanted) {
      block_.resize(std::min<std::uint64_t>(wanted - size_, 1U << 20));
      const std::size_t count = std::fread(block_.data(), 1, block_.size(), pipe_);
      if (count == 0) break;
      file_.write(size_, block_.data(), count);
      size_ += count;
    }
    return size_;
  }

  void take(void* to, std::size_t bytes) {
    if (fill_to(position_ + bytes) < position_ + bytes) throw Truncated{};
    if (to != nullptr) file_.read(position_, to, bytes);
    position_ += bytes;
  }

  File file_;
  std::FILE* pipe_;
  std::uint64_t size_;
  std::uint64_t position_ = 0;
  std::vector<char> block_;
  std::vector<std::uint64_t> offsets_;
  std::vector<Waveform> waveforms_;
};

}  // namespace

void refuse_known_format(std::string_view first_bytes) {
  if (first_bytes.starts_with("yardl") || first_bytes.starts_with("{\"yardl")) {
    throw Error(
        "the scan is MRD v2, which is not supported; convert it to ISMRMRD v1 with the converter that comes with MRD "
        "v2");
  }
  if (first_bytes.starts_with("\x89HDF")) throw Error("HDF5 cannot be read from a pipe; give the file's name");
}

std::unique_ptr<ScanSource> open_mrd_stream(File file) {
  return std::make_unique<StreamFile>(std::move(file), nullptr);
}

std::unique_ptr<ScanSource> read_mrd_stream(std::FILE* pipe, File scratch) {
  return std::make_unique<StreamFile>(std::move(scratch), pipe);
}

}  // namespace mrirecon
