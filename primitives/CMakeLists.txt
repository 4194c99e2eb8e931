pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET GLOBAL fftw3f)

mrirecon_layer(primitives)
target_link_libraries(mrirecon_primitives PUBLIC fmt::fmt OpenMP::OpenMP_CXX PRIVATE PkgConfig::FFTW ${CMAKE_DL_LIBS})
