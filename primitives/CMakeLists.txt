pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET GLOBAL fftw3f)

mrirecon_layer(primitives)
# Lets the compiler turn the choices in Histogram::Spec::bin_of into vector blends.
set_source_files_properties(histogram/histogram_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_link_libraries(mrirecon_primitives PUBLIC fmt::fmt OpenMP::OpenMP_CXX PRIVATE PkgConfig::FFTW ${CMAKE_DL_LIBS})
set_source_files_properties(core/modules.cpp PROPERTIES COMPILE_DEFINITIONS MRIRECON_BIN_TO_LIB="${bin_to_lib}")
