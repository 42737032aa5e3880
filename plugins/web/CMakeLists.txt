pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
sluice_add_bundled_plugin(web history.cpp metrics.cpp server.cpp web.cpp LIBRARIES PkgConfig::httplib)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${SLUICE_LIBEXEC_DIR})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/assets ${PROJECT_BINARY_DIR}/${SLUICE_LIBEXEC_DIR}/web
  SYMBOLIC)
install(DIRECTORY assets/ DESTINATION ${SLUICE_LIBEXEC_DIR}/web)
