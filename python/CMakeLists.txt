find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN mrirecon core.cpp toolkit.cpp)
target_link_libraries(_core PRIVATE mrirecon::mrirecon OpenMP::OpenMP_CXX)
# The project's warnings are for its own code.
target_compile_options(nanobind-static PRIVATE -w)
