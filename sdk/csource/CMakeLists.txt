# The text of the guest library, as a table of string literals.
set(sdk ${CMAKE_CURRENT_SOURCE_DIR}/..)
file(GLOB_RECURSE guest_files CONFIGURE_DEPENDS ${sdk}/guest/*.c ${sdk}/guest/*.h)
list(PREPEND guest_files
  ${sdk}/include/sluice/kinds/code.h ${sdk}/include/sluice/kinds/exec.h
  ${sdk}/include/sluice/guest/guest.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guest_files})
set(guest_text "")
foreach(path IN LISTS guest_files)
  file(READ ${path} text)
  string(APPEND guest_text "R\"guest(${text})guest\",\n")
endforeach()
file(CONFIGURE OUTPUT guest_text.inc CONTENT "@guest_text@" @ONLY)

sluice_add_sdk_library(csource
  calls.cpp compile.cpp execution.cpp library.cpp options.cpp source.cpp
  LIBRARIES Sluice::prog Sluice::backend)
target_include_directories(sluice-csource PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
