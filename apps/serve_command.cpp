#include <malloc.h>
#include <omp.h>
#include <sys/stat.h>

#include <future>
#include <list>

#include "commands.hpp"
#include "console.hpp"
#include "io/tuning_cache.hpp"
#include "server/session.hpp"
#include "server/threads.hpp"
#include "signals.hpp"

namespace mrirecon {
namespace {

void accept_until_stopped(Listener& listener, Shared& shared, bool quiet, const std::atomic<bool>& told_to_stop,
                          std::list<std::future<void>>& served) {
  std::list<std::future<void>> refused;
  const auto limit = static_cast<std::size_t>(shared.options.connections);
  for (Index number = 1; !told_to_stop;) {
    std::optional<Socket> socket = listener.accept();
    for (auto* list : {&served, &refused})
      list->remove_if([](auto& done) { return done.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    const bool full = served.size() >= limit;
    if (!socket || (full && refused.size() >= 16)) continue;
    const auto serve = [&shared, quiet, full](Socket client, Index own_number) {
      const std::string peer = client.peer();
      const std::string outcome = serve_connection(
          shared, std::move(client), own_number,
          full ? std::optional<std::string>("the server has all the connections that it allows; try again")
               : std::nullopt);
      if (!quiet || outcome.starts_with("failed"))
        print_note(fmt::format("connection {} from {}: {}", own_number, peer, outcome));
      malloc_trim(0);
    };
    try {
      const auto lock = lock_thread_starts();
      (full ? refused : served).push_back(std::async(std::launch::async, serve, std::move(*socket), number++));
    } catch (const std::system_error& error) {
      print_error(fmt::format("cannot start a thread for a connection: {}", error.what()));
    }
  }
}

}  // namespace

void run_serve(const Arguments& arguments) {
  static std::atomic<bool> told_to_stop = false;
  on_termination([](int signal) {
    if (told_to_stop.exchange(true)) abandon_and_die(signal);
  });
  // Threads come and go, and an arena for each would keep what they freed.
  mallopt(M_ARENA_MAX, 2);
  // A frame's arrays are reused, rather than paged in anew. What is free goes back after each connection.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  const ServerOptions& options = arguments.server;
  if (!options.raw_folder.empty()) {
    // Raw data name their patient.
    umask(077);
    create_directories(options.raw_folder);
  }
  const Parameters defaults = parse_parameters(arguments.parameters);
  if (const auto notices = make_request("", defaults, {}, {}).notices; !notices.empty())
    throw Error("{}", notices.front());
  Shared shared{options, defaults, omp_get_max_threads(),
                Engines(arguments.placement.device, load_tuning(tuning_file())),
                Budget(options.memory_bytes.value_or(static_cast<double>(open_cpu()->available_bytes()) / 2))};

  std::list<std::future<void>> served;
  {
    Listener listener(arguments.address);
    print_note(fmt::format("listening on {} port {}, with {}", arguments.address.host, listener.port(),
                           shared.engines.device_name()));
    if (!listener.is_loopback()) {
      print_note(
          "warning: this address is not loopback, and the server has no authentication or encryption: anyone who can "
          "reach it can use it, and scans cross the network as they are");
    }
    accept_until_stopped(listener, shared, arguments.quiet, told_to_stop, served);
  }
  shared.stopping = true;
  if (!arguments.quiet) print_note("stopping once the scans in hand are done");
}

}  // namespace mrirecon
