find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(pugixml REQUIRED)
find_package(ISMRMRD REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ITK 5 REQUIRED COMPONENTS ITKGDCM ITKIONIFTI ITKNrrdIO ITKImageFunction)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

mrirecon_layer(io EXCEPT plane_module)
target_include_directories(mrirecon_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${HDF5_INCLUDE_DIRS})
target_compile_definitions(mrirecon_io PRIVATE MRIRECON_VERSION="${PROJECT_VERSION}")
target_link_libraries(mrirecon_io PUBLIC mrirecon_recon
                      PRIVATE ${HDF5_C_LIBRARIES} pugixml::pugixml ISMRMRD::ISMRMRD nlohmann_json::nlohmann_json
                              ITKIONIFTI ITKniftiio ITKNrrdIO itksys PNG::PNG ZLIB::ZLIB)

add_library(mrirecon_dicom MODULE)
mrirecon_sources(mrirecon_dicom plane_module.cpp)
target_include_directories(mrirecon_dicom PRIVATE $<TARGET_PROPERTY:mrirecon_io,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(mrirecon_dicom SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(mrirecon_dicom PRIVATE gdcmDICT gdcmDSED)
add_dependencies(mrirecon_io mrirecon_dicom)
