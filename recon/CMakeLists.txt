find_package(Eigen3 3.4 REQUIRED NO_MODULE)

# Smaller batches keep the rebuild after a change short.
mrirecon_layer(recon SIZE 8 EXCEPT "/(cholesky|spectrum|delay_fit|matrix_product)\\.cpp")
# Each of these takes as long to compile as a batch, because of Eigen's decompositions.
mrirecon_sources(mrirecon_recon cholesky.cpp spectrum.cpp delay_fit.cpp SIZE 1)
mrirecon_batches(product recon/base/matrix_product.cpp)
set_source_files_properties(${product} PROPERTIES COMPILE_OPTIONS "${MRIRECON_VECTOR_FLAGS}")
target_sources(mrirecon_recon PRIVATE ${product})
target_link_libraries(mrirecon_recon PUBLIC mrirecon_primitives PRIVATE Eigen3::Eigen)
# An allocation that fails on one of Eigen's own threads ends the process.
target_compile_definitions(mrirecon_recon PUBLIC EIGEN_DONT_PARALLELIZE)
if(MRIRECON_SANITIZE)
  # Eigen 3.4 broadcasts a complex float by loading it as a double, with an instruction that needs no alignment.
  target_compile_options(mrirecon_recon PRIVATE -fno-sanitize=alignment)
endif()
