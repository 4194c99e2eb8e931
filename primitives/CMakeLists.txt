pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET GLOBAL fftw3f)

mrirecon_layer(primitives EXCEPT "histogram_cpu|core/modules")
target_link_libraries(mrirecon_primitives PUBLIC fmt::fmt OpenMP::OpenMP_CXX PRIVATE PkgConfig::FFTW ${CMAKE_DL_LIBS})
target_compile_options(mrirecon_primitives PRIVATE ${MRIRECON_VECTOR_FLAGS})

# These two have flags of their own. The first lets the choices in Histogram::Spec::bin_of become vector blends.
mrirecon_batches(histogram primitives/histogram/histogram_cpu.cpp)
set_source_files_properties(${histogram} PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
mrirecon_batches(modules primitives/core/modules.cpp)
set_source_files_properties(${modules} PROPERTIES COMPILE_DEFINITIONS MRIRECON_BIN_TO_LIB="${bin_to_lib}")
target_sources(mrirecon_primitives PRIVATE ${histogram} ${modules})
