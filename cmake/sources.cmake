# How a folder's sources reach the compiler.
#
# The compiler sees each folder through a link under `mrirecon_views`, at the top of the build tree. Its paths are then
# the same in every checkout, under pip and under FetchContent, so that all of these share one compiler cache.
set(mrirecon_views ${CMAKE_BINARY_DIR}/mrirecon-views)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH mrirecon_root)

find_program(MRIRECON_CCACHE ccache)
if(MRIRECON_CCACHE)
  set(launcher ${MRIRECON_CCACHE})
  if(CMAKE_GENERATOR STREQUAL Ninja)
    # With relative paths, builds in different folders share what they compile alike.
    cmake_path(IS_PREFIX mrirecon_root ${CMAKE_BINARY_DIR} builds_in_source)
    set(base ${CMAKE_BINARY_DIR})
    if(builds_in_source)
      set(base ${mrirecon_root})
    endif()
    list(PREPEND launcher env CCACHE_BASEDIR=${base} CCACHE_NOHASHDIR=1)
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${launcher})
endif()

# mrirecon_batches(OUT FILE...) sets OUT to generated sources that each include a batch of the files, which are given
# relative to the top of the project. Most of the time that a small file takes goes into the headers that it shares with
# its neighbours, and a batch reads those once. A batch is named after its first file. It ends with a folder where it
# can, so that a new file rarely moves the others.
function(mrirecon_batches out)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SIZE" "")
  if(NOT MRIRECON_BATCHES)
    set(arg_SIZE 1)
  elseif(NOT arg_SIZE)
    set(arg_SIZE 14)
  endif()
  math(EXPR enough "${arg_SIZE} / 2")
  set(batches "")
  set(count ${arg_SIZE})
  set(last_folder "")
  foreach(file ${arg_UNPARSED_ARGUMENTS})
    cmake_path(GET file PARENT_PATH folder)
    string(REGEX MATCH "^[^/]+" layer ${file})
    if(count EQUAL arg_SIZE OR NOT last_folder MATCHES "^${layer}(/|$)"
       OR (count GREATER_EQUAL enough AND NOT folder STREQUAL last_folder))
      string(REPLACE / - name ${file})
      file(MAKE_DIRECTORY ${mrirecon_views}/${layer})
      file(CREATE_LINK ${mrirecon_root}/${layer} ${mrirecon_views}/${layer}/${layer} SYMBOLIC)
      list(APPEND batches ${layer}/${name})
      set(text_${layer}/${name} "")
      set(count 0)
    endif()
    string(APPEND text_${layer}/${name} "#include \"${file}\"\n")
    math(EXPR count "${count} + 1")
    set(last_folder ${folder})
  endforeach()
  foreach(batch ${batches})
    file(CONFIGURE OUTPUT ${mrirecon_views}/${batch} CONTENT "${text_${batch}}" @ONLY)
  endforeach()
  list(TRANSFORM batches PREPEND ${mrirecon_views}/)
  set(${out} ${batches} PARENT_SCOPE)
endfunction()

# mrirecon_sources(TARGET PATTERN... [EXCEPT REGEX] [SIZE N]) compiles into TARGET the files in and below the current
# folder that match, at most N to a batch.
function(mrirecon_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT;SIZE" "")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${mrirecon_root} ${arg_UNPARSED_ARGUMENTS})
  if(arg_EXCEPT)
    list(FILTER files EXCLUDE REGEX ${arg_EXCEPT})
  endif()
  mrirecon_batches(batches ${files} SIZE ${arg_SIZE})
  target_sources(${target} PRIVATE ${batches})
endfunction()

# mrirecon_layer(NAME [EXCEPT REGEX] [SIZE N]) makes the static library mrirecon_NAME from the C++ sources in and below
# the current folder, and hands its CUDA sources to the module. Its include path holds a link to this folder alone, so a
# layer can include only the layers that it links: an arrow that points back does not compile.
function(mrirecon_layer name)
  add_library(mrirecon_${name} STATIC)
  mrirecon_sources(mrirecon_${name} *.cpp ${ARGN})
  target_include_directories(mrirecon_${name} PUBLIC ${mrirecon_views}/${name})

  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS RELATIVE ${mrirecon_root} *.cu)
  set(bodies ${cuda_sources})
  list(FILTER bodies INCLUDE REGEX "_bodies\\.cu$")
  list(FILTER cuda_sources EXCLUDE REGEX "_bodies\\.cu$")
  mrirecon_batches(bodies ${bodies} SIZE 64)
  mrirecon_batches(kernels ${cuda_sources} SIZE 1)
  set_property(GLOBAL APPEND PROPERTY mrirecon_cuda_sources ${kernels} ${bodies})
endfunction()
