file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test-support STATIC ${sources})
sluice_test_code(test-support)
target_link_libraries(test-support PUBLIC Sluice::core GTest::gmock)
set_source_files_properties(places.cpp PROPERTIES COMPILE_DEFINITIONS
  "SLUICE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";SLUICE_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
