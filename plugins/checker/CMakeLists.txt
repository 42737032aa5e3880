sluice_add_bundled_plugin(checker
  calls.cpp checker.cpp features.cpp kernel_config.cpp presentation.cpp prober.cpp
  LIBRARIES Sluice::prog Sluice::kernel)
