find_package(Eigen3 3.4 REQUIRED NO_MODULE)

mrirecon_layer(recon)
target_link_libraries(mrirecon_recon PUBLIC mrirecon_primitives PRIVATE Eigen3::Eigen)
