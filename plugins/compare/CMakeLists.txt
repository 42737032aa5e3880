sluice_add_bundled_plugin(compare compare.cpp outcome.cpp LIBRARIES Sluice::prog)
