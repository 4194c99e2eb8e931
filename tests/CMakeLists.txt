find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ISMRMRD REQUIRED)
find_package(ITK 5 REQUIRED COMPONENTS ITKIONRRD)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

add_executable(mrirecon_tests)
mrirecon_sources(mrirecon_tests *.cpp EXCEPT "^tests/(library|twins)/")
target_include_directories(mrirecon_tests PRIVATE ${mrirecon_views}/tests/tests)
target_compile_options(mrirecon_tests PRIVATE -O1)
target_include_directories(mrirecon_tests SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS} ${ITK_INCLUDE_DIRS})
target_link_libraries(mrirecon_tests PRIVATE mrirecon_engine mrirecon_data GTest::gtest_main GTest::gmock
                      ${HDF5_C_LIBRARIES} Eigen3::Eigen ISMRMRD::ISMRMRD ITKIONRRD nlohmann_json::nlohmann_json
                      ZLIB::ZLIB)
# For support/failing_allocations.cpp.
target_link_options(mrirecon_tests PRIVATE LINKER:--wrap=malloc,--wrap=posix_memalign,--wrap=_Znwm)
add_dependencies(mrirecon_tests mrirecon)
gtest_discover_tests(mrirecon_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# The CPU twins again, as a machine with narrower vectors runs them.
foreach(lanes 4 8)
  add_test(NAME Primitives.With${lanes}Lanes COMMAND mrirecon_tests --gtest_filter=Primitives/*/cpu:MatrixProduct.*:ProfileMap.*)
  set_tests_properties(Primitives.With${lanes}Lanes PROPERTIES ENVIRONMENT MRIRECON_LANES=${lanes})
endforeach()

add_test(NAME Recon.NoFolderIncludesALaterOne COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/recon/check_order)

# These see the library as its users do.
add_executable(mrirecon_library_tests)
mrirecon_sources(mrirecon_library_tests library/*.cpp)
target_include_directories(mrirecon_library_tests PRIVATE ${mrirecon_views}/tests/tests)
target_compile_options(mrirecon_library_tests PRIVATE -O1)
target_link_libraries(mrirecon_library_tests PRIVATE mrirecon::mrirecon GTest::gtest_main GTest::gmock ISMRMRD::ISMRMRD
                      OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
add_dependencies(mrirecon_library_tests mrirecon)
gtest_discover_tests(mrirecon_library_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_library(mrirecon_missing_twins OBJECT)
mrirecon_sources(mrirecon_missing_twins twins/*.cpp)
target_link_libraries(mrirecon_missing_twins PRIVATE mrirecon_primitives)
if(TARGET mrirecon_cuda)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/twins/check $<TARGET_FILE:mrirecon_cuda>)
  add_test(NAME CudaModule.HasEveryTwin
           COMMAND ${check} $<TARGET_FILE:mrirecon> $<TARGET_FILE:mrirecon_library> $<TARGET_FILE:mrirecon_tests>)
  add_test(NAME CudaModule.MissingTwinsAreNamed COMMAND ${check} $<TARGET_OBJECTS:mrirecon_missing_twins>)
  set_tests_properties(CudaModule.MissingTwinsAreNamed PROPERTIES PASS_REGULAR_EXPRESSION "UnlistedBody.*UnlistedPrimitive")
endif()

# For the linter. package/run and fuzz/run build these as projects of their own.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp ${PROJECT_SOURCE_DIR}/fuzz/*.cpp)
add_library(mrirecon_linted OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(mrirecon_linted PRIVATE mrirecon::mrirecon mrirecon_io ISMRMRD::ISMRMRD)
