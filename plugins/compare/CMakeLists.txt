sluice_add_bundled_plugin(compare common.cpp compare.cpp outcome.cpp LIBRARIES Sluice::prog)
