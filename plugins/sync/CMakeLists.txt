sluice_add_bundled_plugin(sync board.cpp sync.cpp LIBRARIES hiredis)
