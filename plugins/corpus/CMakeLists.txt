sluice_add_bundled_plugin(corpus explain.cpp explanation.cpp plugin.cpp
  LIBRARIES Sluice::corpus Sluice::prog)
