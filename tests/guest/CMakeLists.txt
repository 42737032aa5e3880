sluice_add_test(guest csource_test.cpp inflate_test.cpp runtest_test.cpp
  LIBRARIES runtest-parts Sluice::guest DEPENDS sluice to-c)
