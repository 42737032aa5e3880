add_library(test-module STATIC planted.cpp)
sluice_test_code(test-module)
target_link_libraries(test-module PUBLIC test-support)
