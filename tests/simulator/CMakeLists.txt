sluice_add_test_plugin(vm-sim backend.cpp coverage.cpp faults.cpp guest.cpp)
target_include_directories(vm-sim PRIVATE ${PROJECT_SOURCE_DIR})
