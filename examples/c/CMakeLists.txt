cmake_minimum_required(VERSION 3.16)
project(classify LANGUAGES C)

if(NOT TARGET Ingot::runtime)
  find_package(Ingot 0.1 REQUIRED)
endif()

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE Ingot::runtime)
