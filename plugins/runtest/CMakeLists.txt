add_library(runtest-parts STATIC judge.cpp results.cpp test_file.cpp variants.cpp)
target_link_libraries(runtest-parts PUBLIC Sluice::csource)

sluice_add_bundled_plugin(runtest runtest.cpp LIBRARIES runtest-parts)
