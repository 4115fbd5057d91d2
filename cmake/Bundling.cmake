# Puts SLEEF and cloudpickle in ferrule/_bundled, so that an installed package needs only NumPy.

# Under a name of its own, it is never given to another library that asks for the system's SLEEF.
find_program(PATCHELF patchelf REQUIRED NO_CACHE)
set(sleef ${PROJECT_BINARY_DIR}/libferrule-sleef.so)
execute_process(COMMAND ${PATCHELF} --set-soname libferrule-sleef.so --output ${sleef}
                        ${SLEEF_LIBRARY} COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${sleef} DESTINATION ferrule/_bundled)

execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import importlib.metadata as m; print(*(f.locate() for f in m.files('cloudpickle')), sep=';', end='')"
  OUTPUT_VARIABLE cloudpickle_files COMMAND_ERROR_IS_FATAL ANY)
set(cloudpickle_licence ${cloudpickle_files})
list(FILTER cloudpickle_licence INCLUDE REGEX "/LICENSE$")
list(FILTER cloudpickle_files INCLUDE REGEX "\\.py$")
if(NOT cloudpickle_licence)
  message(FATAL_ERROR "The installed cloudpickle has no LICENSE file to bundle with it.")
endif()
install(FILES ${cloudpickle_files} DESTINATION ferrule/_bundled/cloudpickle)
install(FILES ${cloudpickle_licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/licenses
        RENAME cloudpickle.txt)
