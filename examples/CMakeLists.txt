cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES C CXX)

if(MRIRECON_URL)
  include(FetchContent)
  FetchContent_Declare(mrirecon GIT_REPOSITORY ${MRIRECON_URL} GIT_TAG main)
  FetchContent_MakeAvailable(mrirecon)
else()
  find_package(mrirecon 0.1 REQUIRED)
endif()

foreach(name file pushed operator ct)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE mrirecon::mrirecon)
endforeach()

# This one gets its acquisitions from libismrmrd.
find_package(ISMRMRD REQUIRED)
target_link_libraries(pushed PRIVATE ISMRMRD::ISMRMRD)
