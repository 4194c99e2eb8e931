# How every target is compiled, and where it lands.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The sources are batched already, whatever a host project asks for.
set(CMAKE_UNITY_BUILD OFF)
# The empty expression keeps a generator from adding a folder for the configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin$<0:>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib$<0:>)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
include(GNUInstallDirs)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# -Wpsabi concerns vectors passed between functions, and the vector code is inlined whole.
set(flags -Wall -Wextra -Wshadow -Wno-psabi -Wno-missing-field-initializers -ffp-contract=fast -fno-math-errno)
# Without optimisation it would not be, so a host's choice of none does not reach these targets.
list(APPEND flags $<$<CONFIG:Debug>:-O1> $<$<CONFIG:>:-O3> $<$<CONFIG:None>:-O2>)
if(MRIRECON_BATCHES)
  # One file's private constants would count as shadowed by the next file's variables.
  list(REMOVE_ITEM flags -Wshadow)
endif()
if(MRIRECON_WERROR)
  list(APPEND flags -Werror)
endif()
if(MRIRECON_SANITIZE)
  list(APPEND flags -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  if(NOT MRIRECON_SANITIZE_ALL)
    # These keep vectors out of registers and check every pointer again, which more than doubles the time.
    list(APPEND flags -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr)
  endif()
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
add_link_options(LINKER:--as-needed)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
