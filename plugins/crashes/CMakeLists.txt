add_library(crashes-parts STATIC
  clerk.cpp console.cpp formats.cpp reader.cpp source_lines.cpp stack.cpp store.cpp title.cpp)
target_link_libraries(crashes-parts
  PUBLIC Sluice::core PRIVATE Sluice::kernel Sluice::symbols re2)

sluice_add_bundled_plugin(crashes crashes.cpp plugin.cpp report_command.cpp LIBRARIES crashes-parts)
