sluice_add_test(corpus store_test.cpp LIBRARIES Sluice::corpus Sluice::prog DEPENDS sluice corpus)
