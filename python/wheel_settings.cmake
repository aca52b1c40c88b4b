# What pip builds with. The flags are the release preset's, so ccache spares a second compile.

set(INGOT_INSTALL OFF CACHE BOOL "")
set(INGOT_BUILD_PYTHON ON CACHE BOOL "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The libraries come from the first conda environment that has them: the one that Python belongs
# to, the active one, or the one that CMake belongs to. Without one, CMake searches as it always does.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
  OUTPUT_VARIABLE python_prefix COMMAND_ERROR_IS_FATAL ANY)
cmake_path(SET cmake_prefix NORMALIZE ${CMAKE_ROOT}/../..)
foreach(prefix IN ITEMS ${python_prefix} $ENV{CONDA_PREFIX} ${cmake_prefix})
  if(EXISTS ${prefix}/conda-meta AND EXISTS ${prefix}/lib/libdnnl.so)
    set(INGOT_WHEEL_ENVIRONMENT ${prefix})
    break()
  endif()
endforeach()

if(INGOT_WHEEL_ENVIRONMENT)
  list(PREPEND CMAKE_PREFIX_PATH ${INGOT_WHEEL_ENVIRONMENT})
  # Its own compiler is the one that suits its libraries.
  if(EXISTS ${INGOT_WHEEL_ENVIRONMENT}/bin/c++)
    set(CMAKE_C_COMPILER ${INGOT_WHEEL_ENVIRONMENT}/bin/cc CACHE FILEPATH "")
    set(CMAKE_CXX_COMPILER ${INGOT_WHEEL_ENVIRONMENT}/bin/c++ CACHE FILEPATH "")
    # Other flags than the project's may bring warnings of their own.
    if(NOT DEFINED ENV{CXXFLAGS})
      set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
    endif()
  endif()
endif()

# pip builds each download in a new folder, whose name must not count.
find_program(INGOT_CCACHE ccache)
if(INGOT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} ${INGOT_CCACHE})
endif()
