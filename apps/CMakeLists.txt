find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mrirecon ${sources})
target_link_libraries(mrirecon PRIVATE mrirecon_pipelines mrirecon_io mrirecon_data CLI11::CLI11)
if(TARGET mrirecon_cuda)
  add_dependencies(mrirecon mrirecon_cuda)
endif()
