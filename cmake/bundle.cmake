# Sets the variable to the command that runs bundle_libraries.py.
function(ingot_bundle_command variable)
  find_program(INGOT_PATCHELF patchelf REQUIRED)
  cmake_path(GET INGOT_PATCHELF PARENT_PATH tools)
  find_program(INGOT_BUNDLE_PYTHON python3 HINTS ${tools} NO_CACHE REQUIRED)
  set(${variable}
      ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${tools} NM=${CMAKE_NM}
      STRIP=${CMAKE_STRIP} ${INGOT_BUNDLE_PYTHON} -B
      ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle_libraries.py PARENT_SCOPE)
endfunction()

# At install time, gives installed binaries private copies of their libraries, and gathers licences.
# Call it after their own install rules, in the same folder. Paths are relative to the prefix.
#
#   ingot_install_bundle(COMPONENT name BINARIES file... LIBRARIES folder LICENSES folder
#                        COMPILED_IN conda-package...)
function(ingot_install_bundle)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "COMPONENT;LIBRARIES;LICENSES" "BINARIES;COMPILED_IN")
  ingot_bundle_command(bundle)
  install(CODE "
    set(bundle \"${bundle}\")
    set(binaries \"${arg_BINARIES}\")
    execute_process(
      COMMAND \${bundle}
              \${binaries} --libraries \"${arg_LIBRARIES}\" --licenses \"${arg_LICENSES}\"
              --compiled-in ${arg_COMPILED_IN}
      WORKING_DIRECTORY \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\"
      COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT ${arg_COMPONENT})
endfunction()
