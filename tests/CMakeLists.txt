find_package(GTest REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(mrirecon_tests ${sources})
target_include_directories(mrirecon_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(mrirecon_tests PRIVATE -O1)
target_link_libraries(mrirecon_tests PRIVATE mrirecon_primitives Eigen3::Eigen GTest::gtest_main GTest::gmock)
gtest_discover_tests(mrirecon_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# The CPU twins again, as a machine with narrower vectors runs them.
foreach(lanes 4 8)
  add_test(NAME Primitives.With${lanes}Lanes COMMAND mrirecon_tests --gtest_filter=Primitives/*/cpu)
  set_tests_properties(Primitives.With${lanes}Lanes PROPERTIES ENVIRONMENT MRIRECON_LANES=${lanes})
endforeach()
