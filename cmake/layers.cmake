# mrirecon_layer(NAME) makes the static library mrirecon_NAME from the C++ sources in and below the current folder, and
# hands its CUDA sources to the module. Its include path holds a link to this folder alone, so a layer can include only
# the layers that it links: an arrow that points back does not compile. A file NAME_module.cpp is left out.
function(mrirecon_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "_module\\.cpp$")
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
  set_property(GLOBAL APPEND PROPERTY mrirecon_cuda_sources ${cuda_sources})

  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)

  add_library(mrirecon_${name} STATIC ${sources})
  target_include_directories(mrirecon_${name} PUBLIC ${view})
endfunction()
