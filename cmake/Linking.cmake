# Sets FERRULE_LINK_OPTIONS. Hiding LLVM's symbols keeps it apart from any other LLVM in the process.

include(CheckLinkerFlag)

set(FERRULE_LINK_OPTIONS
    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
    LINKER:--build-id # part of each key of the disk cache
    LINKER:--gc-sections
    LINKER:--as-needed)

foreach(linker lld gold)
  check_linker_flag(C -fuse-ld=${linker} has_${linker})
  if(has_${linker})
    list(APPEND FERRULE_LINK_OPTIONS -fuse-ld=${linker})
    break()
  endif()
endforeach()
