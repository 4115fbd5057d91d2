# Sets LLVM_INCLUDE_DIR, LLVM_LIBRARIES and NPYRANDOM_LIBRARY, and checks that SLEEF is installed.
#
# llvm-config is asked in place of LLVM's CMake package, which demands libraries (Z3, libxml2,
# libedit, curl) that nothing linked here uses.

set(advice "On Debian or Ubuntu: sudo apt-get install llvm-22-dev libsleef-dev libzstd-dev zlib1g-dev")

function(is_llvm_22 result candidate)
  execute_process(COMMAND ${candidate} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(ask_llvm result)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Ferrule needs the static libraries of LLVM 22. ${advice}")
  endif()
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${result} ${answer} PARENT_SCOPE)
endfunction()

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config HINTS /usr/lib/llvm-22/bin
             VALIDATOR is_llvm_22)
if(NOT LLVM_CONFIG)
  message(FATAL_ERROR "Ferrule needs LLVM 22, and found no llvm-config for it. ${advice}")
endif()

ask_llvm(LLVM_INCLUDE_DIR --includedir)
if(NOT EXISTS ${LLVM_INCLUDE_DIR}/llvm-c/Core.h)
  message(FATAL_ERROR "Ferrule needs the headers of LLVM 22. ${advice}")
endif()

ask_llvm(LLVM_LIBRARIES --link-static --libfiles orcjit passes native nvptx linker)
ask_llvm(system_libraries --link-static --system-libs)
list(FILTER system_libraries EXCLUDE REGEX "z3|xml2")
list(APPEND LLVM_LIBRARIES ${system_libraries} stdc++)

# SLEEF is opened when a loop first needs it, so it is not linked.
find_library(SLEEF_LIBRARY sleef)
if(NOT SLEEF_LIBRARY)
  message(FATAL_ERROR "Ferrule needs SLEEF for vector math, and did not find it. ${advice}")
endif()

# NumPy ships the routines behind Generator as a static library.
find_library(NPYRANDOM_LIBRARY npyrandom PATHS ${Python_NumPy_INCLUDE_DIRS}/../../random/lib
             NO_DEFAULT_PATH NO_CACHE REQUIRED)
