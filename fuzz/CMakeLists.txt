# libFuzzer needs Clang, so this is a project of its own, with only the sources that untrusted bytes reach first.
cmake_minimum_required(VERSION 3.25)
project(mrirecon_fuzz LANGUAGES C CXX)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)

set(MRIRECON_BATCHES ON)
include(../cmake/sources.cmake)
set(root ${mrirecon_root})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${root} ${root}/recon/scan/*.cpp ${root}/recon/assembly/*.cpp ${root}/recon/base/*.cpp
     ${root}/recon/calibration/delay*.cpp ${root}/recon/calibration/late_start.cpp
     ${root}/primitives/core/*.cpp ${root}/primitives/fft/*.cpp ${root}/io/files.cpp
     ${root}/io/anonymize.cpp ${root}/io/hashes.cpp ${root}/io/isolation.cpp ${root}/io/mrd/*.cpp
     ${root}/io/pulseq/*.cpp ${root}/io/twix/*.cpp ${root}/primitives/vector/dense_product.cpp)
list(FILTER sources EXCLUDE REGEX "message_writer|mrd_writer|sequence_file")
mrirecon_batches(batches ${sources})
add_executable(fuzz_scan scan.cpp ${batches})
target_compile_features(fuzz_scan PRIVATE cxx_std_20)
target_include_directories(fuzz_scan PRIVATE ${root})
target_compile_definitions(fuzz_scan PRIVATE MRIRECON_BIN_TO_LIB="")
target_compile_options(fuzz_scan PRIVATE -O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address,undefined
                       -fno-sanitize=alignment -fno-sanitize-recover=all)
target_link_options(fuzz_scan PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz_scan PRIVATE Eigen3::Eigen fmt::fmt HDF5::HDF5 OpenMP::OpenMP_CXX PkgConfig::FFTW fftw3f_omp pugixml::pugixml
                      ${CMAKE_DL_LIBS})
