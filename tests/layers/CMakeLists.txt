sluice_add_test(layers bench.cpp jobs_test.cpp layers_test.cpp schedule_test.cpp
  LIBRARIES sluice-host DEPENDS layers)
