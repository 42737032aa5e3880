sluice_add_sdk_library(kernel kernel.cpp LIBRARIES Sluice::core)
