sluice_add_bundled_plugin(to-c to_c.cpp LIBRARIES Sluice::csource)
