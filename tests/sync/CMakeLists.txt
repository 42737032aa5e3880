sluice_add_test(sync sync_test.cpp LIBRARIES Sluice::corpus DEPENDS sluice-fuzz vm-sim)
