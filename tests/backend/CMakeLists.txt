add_executable(backend-guest-program guest_program.c)
set_target_properties(backend-guest-program PROPERTIES
  SLUICE_GUEST ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/guest)
target_link_options(backend-guest-program PRIVATE -static)

sluice_add_test_plugin(vm-driver driver.cpp)
sluice_test_code(vm-driver)
