sluice_add_bundled_plugin(tools
  const_writer.cpp descriptions.cpp extract_command.cpp header_probe.cpp plugin.cpp
  LIBRARIES Sluice::backend Sluice::kernel Sluice::prog)
