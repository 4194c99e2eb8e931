# Every CUDA source goes into one module, which is loaded only by a run that uses a GPU.

if(MRIRECON_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT MRIRECON_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "mrirecon: building for the CPU alone")
  return()
endif()

if(DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS} CACHE STRING "GPU targets" FORCE)
elseif(MRIRECON_ONE_GPU AND NOT CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+$")
  set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "GPU targets" FORCE)
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # Code for 8.0 serves all of Ampere and Ada. The last entry includes PTX, for GPUs yet to come.
  if(CUDAToolkit_VERSION VERSION_LESS 12.8)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "GPU targets")
  else()
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real 120-real 100 CACHE STRING "GPU targets")
  endif()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
# CMake before 3.25.2 does not know that nvcc takes C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)

get_property(cuda_sources GLOBAL PROPERTY mrirecon_cuda_sources)
add_library(mrirecon_cuda MODULE ${cuda_sources})
set_target_properties(mrirecon_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden)
target_include_directories(mrirecon_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(mrirecon_cuda PRIVATE -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers
                       $<$<BOOL:${MRIRECON_WERROR}>:-Werror=all-warnings>)
# fmt 9 turns constexpr off under nvcc, although its C++20 code needs it.
target_compile_definitions(mrirecon_cuda PRIVATE FMT_USE_CONSTEXPR=1)
target_link_libraries(mrirecon_cuda PRIVATE mrirecon_primitives CUDA::cufft)
target_link_options(mrirecon_cuda PRIVATE LINKER:--no-undefined)
