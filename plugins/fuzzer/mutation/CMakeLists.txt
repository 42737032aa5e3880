file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzzer-mutation STATIC ${sources})
find_package(ZLIB REQUIRED)
target_link_libraries(fuzzer-mutation PUBLIC Sluice::prog PRIVATE ZLIB::ZLIB)
