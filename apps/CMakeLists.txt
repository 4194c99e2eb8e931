find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(mrirecon ${sources})
target_include_directories(mrirecon PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mrirecon PRIVATE mrirecon_pipelines mrirecon_io mrirecon_data CLI11::CLI11
                      nlohmann_json::nlohmann_json Threads::Threads)
if(TARGET mrirecon_cuda)
  add_dependencies(mrirecon mrirecon_cuda)
endif()
if(MRIRECON_SANITIZE)
  # GCC 12 warns falsely inside <regex> when it instruments it.
  set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
