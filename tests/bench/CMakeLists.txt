# Built on request: ninja -C build benchmarks && build/tests/bin/benchmarks [DESCRIPTIONS]
find_package(benchmark REQUIRED)
add_executable(benchmarks EXCLUDE_FROM_ALL benchmarks.cpp ../layers/bench.cpp)
target_link_libraries(benchmarks PRIVATE
  fuzzer-campaign sluice-host test-support GTest::gmock benchmark::benchmark)
set_target_properties(benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(benchmarks layers)
