#include "ranks/join.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "primitives/core/modules.hpp"

namespace mrirecon {
namespace {

class Alone final : public World {
 public:
  std::vector<std::string> exchange(const std::string& own) override { return {own}; }
  void send(int /*to*/, int /*kind*/, const std::string& /*bytes*/) override { throw Error("there is no other rank"); }
  std::optional<RankMessage> poll() override { return std::nullopt; }
};

bool counts_several(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::atoi(value) > 1;
}

/// Open MPI's mpirun says so itself. Slurm's tasks can reach each other only if srun offers PMIx.
bool was_launched() {
  return counts_several("OMPI_COMM_WORLD_SIZE") ||
         (std::getenv("PMIX_RANK") != nullptr && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr &&
          counts_several("SLURM_STEP_NUM_TASKS"));
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int first_core() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 0;
  int first = 0;
  while (first < CPU_SETSIZE && !CPU_ISSET(first, &cores)) ++first;
  return first;
}

}  // namespace

std::unique_ptr<World> join_world(bool alone) try {
  if (!alone && !was_launched() && counts_several("PMI_SIZE"))
    throw Error(
        "an MPI launcher started several ranks, but they can work together only under Open MPI's mpirun or PMIx");
  if (alone || !was_launched()) return std::make_unique<Alone>();
  return std::unique_ptr<World>(
      reinterpret_cast<decltype(&mrirecon_join_mpi)>(load_module("mpi", "mrirecon_join_mpi"))());
} catch (const Error& error) {
  throw Error("{}; give --no-mpi if each process is to work alone", error.what());
}

void set_up_rank(World& world, Arguments& arguments) {
  if (world.size == 1) return;
  const std::string command =
      std::to_string(std::hash<std::string>{}(fmt::format("{}", fmt::join(arguments.words, "\n"))));
  if (std::ranges::count(world.exchange(command), command) != world.size)
    throw Error("the ranks have different command lines; give --no-mpi if each is to do its own work");
  if (std::ranges::count(arguments.scans, "-") > 0) throw Error("ranks cannot share standard input; give them a file");

  const std::vector<std::string> hosts = world.exchange(host_name());
  arguments.placement.local_ranks = static_cast<int>(std::ranges::count(hosts, hosts[world.rank]));
  arguments.placement.local_rank =
      static_cast<int>(std::count(hosts.begin(), hosts.begin() + world.rank, hosts[world.rank]));

  // A launcher binds ranks to cores of their own, to a socket that several share, or not at all.
  const std::vector<std::string> places = world.exchange(fmt::format("{} {}", hosts[world.rank], first_core()));
  const auto sharers = static_cast<int>(std::ranges::count(places, places[world.rank]));
  if (!arguments.threads && std::getenv("OMP_NUM_THREADS") == nullptr)
    omp_set_num_threads(std::max(omp_get_num_procs() / sharers, 1));
}

}  // namespace mrirecon
