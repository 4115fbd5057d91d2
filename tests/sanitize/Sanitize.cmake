# What scripts/sanitize runs: the module under ASan and UBSan, a TSan harness and two fuzzers.

set(here ${CMAKE_CURRENT_LIST_DIR})
# The check of function types reads a mark before the callee, which compiled code does not have.
set(memory_checks -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)

function(set_up_checker target)
  target_include_directories(${target} PRIVATE src)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror ${ARGN})
  target_link_options(${target} PRIVATE -fuse-ld=lld ${ARGN})
endfunction()

add_library(scarcity SHARED ${here}/scarcity.c)
set_up_checker(scarcity)
set_property(TARGET scarcity PROPERTY C_VISIBILITY_PRESET default)
target_link_libraries(scarcity PRIVATE Python::Module)

# Renaming at compile time leaves the allocations of LLVM, which is linked in, as they are.
foreach(allocator malloc calloc realloc aligned_alloc posix_memalign strdup open_memstream
                  vasprintf PyMem_Malloc PyMem_Calloc PyMem_Realloc)
  target_compile_definitions(_core PRIVATE ${allocator}=scarce_${allocator})
endforeach()
target_compile_definitions(_core PRIVATE FERRULE_SANITIZE)
# Checks made by a call compile in half the time of inline ones.
target_compile_options(_core PRIVATE ${memory_checks} -fsanitize-address-outline-instrumentation
                                     -fsanitize-address-use-after-return=never)
target_link_options(_core PRIVATE ${memory_checks} -shared-libasan)
target_link_libraries(_core PRIVATE scarcity)

file(GLOB runtime CONFIGURE_DEPENDS src/runtime/*.c)
add_executable(threads ${here}/threads.c ${runtime})
set_up_checker(threads -fsanitize=thread)
target_link_libraries(threads PRIVATE ${CMAKE_DL_LIBS} m)

file(GLOB parser CONFIGURE_DEPENDS src/base/*.c src/types/*.c)
add_executable(fuzz_signature ${here}/fuzz_signature.c ${parser})
add_executable(fuzz_entry ${here}/fuzz_entry.c src/cache/entry.c)
foreach(fuzzer fuzz_signature fuzz_entry)
  set_up_checker(${fuzzer} ${memory_checks} -fsanitize=fuzzer)
  target_compile_definitions(${fuzzer} PRIVATE FERRULE_SANITIZE)
endforeach()
