cmake_minimum_required(VERSION 3.25)
project(throttle CXX)

find_package(Sluice REQUIRED)
sluice_add_plugin(throttle throttle.cpp)
