# A user's project, which knows C++ only.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(krait REQUIRED)
add_executable(user ../../examples/poisson.cpp)
target_link_libraries(user PRIVATE krait::krait)
