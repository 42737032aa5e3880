sluice_add_bundled_plugin(corpus explain.cpp plugin.cpp LIBRARIES Sluice::corpus Sluice::prog)
