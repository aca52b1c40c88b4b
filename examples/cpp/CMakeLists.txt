cmake_minimum_required(VERSION 3.16)
project(serve LANGUAGES CXX)

if(NOT TARGET Ingot::runtime)
  find_package(Ingot 0.1 REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(serve serve.cpp)
target_compile_features(serve PRIVATE cxx_std_17)
target_link_libraries(serve PRIVATE Ingot::runtime Threads::Threads)
