file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/mrirecon/*.hpp)
find_package(ISMRMRD REQUIRED)

add_library(mrirecon_library SHARED)
mrirecon_sources(mrirecon_library *.cpp)
add_library(mrirecon::mrirecon ALIAS mrirecon_library)
set_target_properties(mrirecon_library PROPERTIES OUTPUT_NAME mrirecon EXPORT_NAME mrirecon SOVERSION 1
                      DEFINE_SYMBOL MRIRECON_IMPLEMENTATION LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_sources(mrirecon_library PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${headers})
# For a user whose CMake predates file sets.
target_include_directories(mrirecon_library INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(mrirecon_library PUBLIC cxx_std_20)
target_link_libraries(mrirecon_library PRIVATE mrirecon_engine ISMRMRD::ISMRMRD)
# HDF5 keeps a pointer to the library's code, so it is never unloaded.
target_link_options(mrirecon_library PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(TARGET mrirecon_cuda)
  add_dependencies(mrirecon_library mrirecon_cuda)
endif()
