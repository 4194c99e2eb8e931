cmake_minimum_required(VERSION 3.25)
project(mrirecon VERSION 0.1.0 DESCRIPTION "MRI reconstruction on CPUs and GPUs" LANGUAGES C CXX)

option(MRIRECON_CUDA "Build the CUDA module, if there is a CUDA Toolkit" ON)
option(MRIRECON_ONE_GPU "Build for one GPU architecture: CUDAARCHS, or else that of this machine" OFF)
option(MRIRECON_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MRIRECON_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MRIRECON_WERROR "Treat warnings as errors" OFF)
option(MRIRECON_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/layers.cmake)

add_subdirectory(primitives)
add_subdirectory(recon)
add_subdirectory(pipelines)
add_subdirectory(io)
add_subdirectory(data)

include(cmake/cuda_module.cmake)
add_subdirectory(apps)

if(MRIRECON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MRIRECON_BENCH)
  add_subdirectory(bench)
endif()
