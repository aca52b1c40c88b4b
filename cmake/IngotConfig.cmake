# Gives the target Ingot::runtime.
include(${CMAKE_CURRENT_LIST_DIR}/IngotTargets.cmake)
