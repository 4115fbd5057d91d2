cmake_minimum_required(VERSION 3.25)
project(ferrule LANGUAGES C)

option(FERRULE_VERIFY "Verify the IR after each pass" OFF)
option(FERRULE_SANITIZE "Build for scripts/sanitize; needs Clang" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(Threads REQUIRED)
include(cmake/Dependencies.cmake)
include(cmake/Linking.cmake)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(_core MODULE ${sources})
set_target_properties(_core PROPERTIES PREFIX "" SUFFIX ".${Python_SOABI}.so")
target_include_directories(_core PRIVATE src)
target_compile_definitions(_core PRIVATE _GNU_SOURCE $<$<BOOL:${FERRULE_VERIFY}>:FERRULE_VERIFY>)
target_compile_options(_core PRIVATE -Wall -Wextra)
if(NOT SKBUILD) # A newer compiler's warning must not stop an installation.
  target_compile_options(_core PRIVATE -Werror)
endif()
target_link_libraries(_core PRIVATE ${LLVM_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(_core PRIVATE ${NPYRANDOM_LIBRARY} m)
target_link_options(_core PRIVATE ${FERRULE_LINK_OPTIONS})
set_property(TARGET _core PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

# A layer sees only the outside headers that are its business.
function(show_headers layer)
  file(GLOB files src/${layer}/*.c)
  foreach(directory IN LISTS ARGN)
    set_property(SOURCE ${files} APPEND PROPERTY COMPILE_OPTIONS -isystem${directory})
  endforeach()
endfunction()

show_headers(frontend ${Python_INCLUDE_DIRS} ${Python_NumPy_INCLUDE_DIRS})
show_headers(python ${Python_INCLUDE_DIRS} ${Python_NumPy_INCLUDE_DIRS})
show_headers(random ${Python_INCLUDE_DIRS} ${Python_NumPy_INCLUDE_DIRS})
show_headers(routines ${Python_INCLUDE_DIRS} ${Python_NumPy_INCLUDE_DIRS})
show_headers(driver ${Python_INCLUDE_DIRS})
show_headers(cache ${LLVM_INCLUDE_DIR})
show_headers(codegen ${LLVM_INCLUDE_DIR})

if(FERRULE_SANITIZE)
  include(tests/sanitize/Sanitize.cmake)
endif()

# Their error bounds count each rounding. They run only on a CPU that has these instructions.
file(GLOB vector_math src/vecmath/f*x*.c)
set_property(SOURCE ${vector_math} APPEND PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=off -fno-fast-math)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_property(SOURCE ${vector_math} APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
endif()

install(TARGETS _core LIBRARY DESTINATION ferrule)
if(SKBUILD)
  include(cmake/Bundling.cmake)
endif()
