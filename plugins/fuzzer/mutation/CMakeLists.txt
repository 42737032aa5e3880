file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzzer-mutation STATIC ${sources})
target_link_libraries(fuzzer-mutation PUBLIC Sluice::prog)
