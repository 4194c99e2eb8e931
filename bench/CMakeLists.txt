find_package(benchmark REQUIRED)
find_package(ISMRMRD REQUIRED)

add_executable(mrirecon_bench)
mrirecon_sources(mrirecon_bench *.cpp)
target_link_libraries(mrirecon_bench PRIVATE mrirecon_engine mrirecon_data ISMRMRD::ISMRMRD
                      benchmark::benchmark_main)
add_dependencies(mrirecon_bench mrirecon)
