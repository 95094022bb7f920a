cmake_minimum_required(VERSION 3.20)
project(widgets CXX)

find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()

add_executable(widgets_test test/widgets_test.cpp)
target_include_directories(widgets_test PRIVATE include)
target_link_libraries(widgets_test PRIVATE GTest::gtest_main)
gtest_discover_tests(widgets_test)
