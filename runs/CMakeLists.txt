find_package(CLI11 REQUIRED)

mrirecon_layer(runs)
target_link_libraries(mrirecon_runs PUBLIC mrirecon_pipelines mrirecon_io CLI11::CLI11)
if(MRIRECON_SANITIZE)
  # GCC 12 warns falsely inside <regex> when it instruments it.
  set_source_files_properties(run_options.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
