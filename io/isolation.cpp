#include "io/isolation.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "io/files.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

bool forks_to_parse = false;
bool is_parsing_child = false;

/// What precedes each block in the pipe.
struct BlockHeader {
  enum Kind : std::uint32_t { data, error, end } kind;
  std::uint32_t bytes;
};

using Pipe = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void parse_in_child(std::FILE* pipe, std::uint64_t file_bytes,
                                 const std::function<void(const TakeBlock&)>& parse) {
  is_parsing_child = true;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A crash here is an answer. It needs neither a core file nor a message.
  prctl(PR_SET_DUMPABLE, 0);
  close(STDERR_FILENO);
  const auto send = [pipe](BlockHeader::Kind kind, std::string_view bytes) {
    const BlockHeader header{kind, static_cast<std::uint32_t>(bytes.size())};
    std::fwrite(&header, sizeof header, 1, pipe);
    if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), pipe);
  };
  try {
    allow_for_file(file_bytes);
    parse([&](std::string_view bytes) { send(BlockHeader::data, bytes); });
    send(BlockHeader::end, {});
  } catch (const Error& error) {
    send(BlockHeader::error, error.what());
  } catch (...) {
    _exit(1);
  }
  _exit(std::fflush(pipe));
}

struct Child {
  pid_t id;
  ~Child() {
    kill(id, SIGKILL);
    waitpid(id, nullptr, 0);
  }
};

}  // namespace

void isolate_parsers() {
  // If this were ignored, a child that has ended would give up its id before it is waited for.
  std::signal(SIGCHLD, SIG_DFL);
  forks_to_parse = true;
}

void allow_for_file(std::uint64_t file_bytes) {
  if (!is_parsing_child) return;
  const auto set_limit = [](auto resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(most, limit.rlim_max);
    setrlimit(resource, &limit);
  };
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  if (pages > 0) set_limit(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + (256U << 20U) + 64 * file_bytes);
  // A sound file is indexed at well over 40 MB/s, however short its readouts.
  set_limit(RLIMIT_CPU, 3 + file_bytes / 1'000'000);
}

bool parse_isolated(std::uint64_t file_bytes, const std::function<void(const TakeBlock&)>& parse,
                    const TakeBlock& take) {
  if (!forks_to_parse) {
    parse(take);
    return true;
  }
  int ends[2] = {};
  if (pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot make a pipe to read the file through: {}", system_reason());
  Pipe reading(fdopen(ends[0], "rb"), std::fclose);
  Pipe writing(fdopen(ends[1], "wb"), std::fclose);
  const pid_t id = reading && writing ? fork() : -1;
  if (id < 0) throw Error("cannot start a process to read the file in: {}", system_reason());
  if (id == 0) {
    reading.reset();
    parse_in_child(writing.get(), file_bytes, parse);
  }
  const Child child{id};
  writing.reset();
  constexpr std::uint32_t largest_block = 64U << 20U;
  std::string block;
  for (BlockHeader header{}; std::fread(&header, sizeof header, 1, reading.get()) == 1;) {
    if (header.kind == BlockHeader::end) return true;
    if (header.bytes > largest_block) break;
    block.resize(header.bytes);
    if (std::fread(block.data(), 1, block.size(), reading.get()) != block.size()) break;
    if (header.kind == BlockHeader::error) throw Error("{}", block);
    take(block);
  }
  return false;
}

}  // namespace mrirecon
