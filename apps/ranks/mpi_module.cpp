#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "ranks/world.hpp"

namespace {

/// MPI counts in ints, so a message goes in pieces of this size and one shorter piece.
constexpr std::size_t piece_bytes = std::size_t{1} << 30;

class MpiWorld final : public mrirecon::World {
 public:
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) throw std::runtime_error("this MPI library was built without threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  ~MpiWorld() override { MPI_Finalize(); }

  std::vector<std::string> exchange(const std::string& own) override {
    const auto length = static_cast<int>(own.size());
    std::vector<int> lengths(size);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(size + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string all(starts.back(), '\0');
    MPI_Allgatherv(own.data(), length, MPI_BYTE, all.data(), lengths.data(), starts.data(), MPI_BYTE, MPI_COMM_WORLD);
    std::vector<std::string> texts(size);
    for (int i = 0; i < size; ++i) texts[i] = all.substr(starts[i], lengths[i]);
    return texts;
  }

  void send(int to, int kind, const std::string& bytes) override {
    for (std::size_t done = 0; done <= bytes.size(); done += piece_bytes) {
      MPI_Send(bytes.data() + done, static_cast<int>(std::min(piece_bytes, bytes.size() - done)), MPI_BYTE, to, kind,
               MPI_COMM_WORLD);
    }
  }

  std::optional<RankMessage> poll() override {
    int waiting = 0;
    MPI_Status status{};
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting, &status);
    if (waiting == 0) return std::nullopt;
    RankMessage message{status.MPI_SOURCE, status.MPI_TAG, {}};
    for (int length = piece_bytes; length == piece_bytes;) {
      MPI_Probe(message.from, message.kind, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &length);
      message.bytes.resize(message.bytes.size() + length);
      MPI_Recv(message.bytes.data() + message.bytes.size() - length, length, MPI_BYTE, message.from, message.kind,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return message;
  }
};

}  // namespace

mrirecon::World* mrirecon_join_mpi() { return new MpiWorld; }
