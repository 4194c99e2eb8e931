#include <malloc.h>
#include <omp.h>

#include <exception>

#include "commands.hpp"
#include "console.hpp"
#include "io/isolation.hpp"
#include "io/mrd/mrd_file.hpp"
#include "signals.hpp"

int main(int count, char** words) {
  using namespace mrirecon;
  try {
    const Arguments arguments = parse_command_line(count, words);
    if (arguments.command == nullptr) return arguments.exit_status;
    if (arguments.threads) omp_set_num_threads(*arguments.threads);
    // Slice after slice takes the same arrays, which would otherwise go back to the system and fault in again.
    if (arguments.command != run_serve) {
      mallopt(M_MMAP_THRESHOLD, 32 << 20);
      mallopt(M_TRIM_THRESHOLD, 128 << 20);
    }
    skip_hdf5_clean_up();
    isolate_parsers();
    if (arguments.command != run_serve) on_termination(abandon_and_die);
    arguments.command(arguments);
    return 0;
  } catch (const AlreadySaid&) {
    return 1;
  } catch (const std::exception& error) {
    print_error(cause_of(error));
  }
  return 1;
}
