find_package(CLI11 REQUIRED)

mrirecon_layer(runs)
# This layer parses options and has no loop that matters, and CLI11 is slow to optimise.
target_compile_options(mrirecon_runs PRIVATE -O1)
target_link_libraries(mrirecon_runs PUBLIC mrirecon_pipelines mrirecon_io CLI11::CLI11)
if(MRIRECON_SANITIZE)
  # GCC 12 warns falsely inside <regex> when it instruments it.
  target_compile_options(mrirecon_runs PRIVATE -Wno-maybe-uninitialized)
endif()
