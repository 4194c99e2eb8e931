# Every CUDA source goes into one module, which is loaded only by a run that uses a GPU.

if(MRIRECON_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT MRIRECON_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "mrirecon: building for the CPU alone")
  # A module that an earlier configuration left would be loaded by a program that it no longer fits.
  file(REMOVE ${PROJECT_BINARY_DIR}/lib/libmrirecon_cuda.so)
  return()
endif()

# The choice stays out of the cache, so that one build folder can change between presets.
if(DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS})
elseif(MRIRECON_ONE_GPU)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE found ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" found "${found}")
  list(TRANSFORM found REPLACE "[.\n]" "")
  list(REMOVE_DUPLICATES found)
  # Without a GPU, this is the architecture on which the code is measured.
  set(CMAKE_CUDA_ARCHITECTURES 90)
  if(found)
    set(CMAKE_CUDA_ARCHITECTURES ${found})
  endif()
elseif(NOT CMAKE_CUDA_ARCHITECTURES)
  # Code for 8.0 serves all of Ampere and Ada. The last entry includes PTX, for GPUs yet to come.
  if(CUDAToolkit_VERSION VERSION_LESS 12.8)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real 120-real 100)
  endif()
endif()
message(STATUS "mrirecon: building for the CPU and the GPU architectures ${CMAKE_CUDA_ARCHITECTURES}")
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# An empty entry keeps enable_language from storing a default of its own.
set(chosen ${CMAKE_CUDA_ARCHITECTURES})
set(CMAKE_CUDA_ARCHITECTURES "" CACHE STRING "GPU architectures; empty for all from Ampere onward")
set(CMAKE_CUDA_ARCHITECTURES ${chosen})
enable_language(CUDA)
# CMake before 3.25.2 does not know that nvcc takes C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)

add_library(mrirecon_cuda_flags INTERFACE)
target_compile_options(mrirecon_cuda_flags INTERFACE -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
if(MRIRECON_WERROR AND CUDAToolkit_VERSION MATCHES "^13\\.0")
  target_compile_options(mrirecon_cuda_flags INTERFACE -Werror=all-warnings)
endif()
# fmt 9 turns constexpr off under nvcc, although its C++20 code needs it.
target_compile_definitions(mrirecon_cuda_flags INTERFACE FMT_USE_CONSTEXPR=1)
target_link_libraries(mrirecon_cuda_flags INTERFACE mrirecon_primitives CUDA::cufft)

get_property(cuda_sources GLOBAL PROPERTY mrirecon_cuda_sources)
add_library(mrirecon_cuda MODULE ${cuda_sources})
set_target_properties(mrirecon_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden)
target_include_directories(mrirecon_cuda PRIVATE ${mrirecon_views}/recon)
target_link_libraries(mrirecon_cuda PRIVATE mrirecon_cuda_flags)
target_link_options(mrirecon_cuda PRIVATE LINKER:--no-undefined)

if(MRIRECON_TESTS)
  # core/cuda.cuh has a branch for GPUs before Hopper, which a build for one architecture might never compile.
  mrirecon_batches(source tests/twins/before_hopper.cu)
  add_library(mrirecon_before_hopper OBJECT ${source})
  set_target_properties(mrirecon_before_hopper PROPERTIES CUDA_ARCHITECTURES 80-real)
  target_link_libraries(mrirecon_before_hopper PRIVATE mrirecon_cuda_flags)
endif()
