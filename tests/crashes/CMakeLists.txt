sluice_add_test(crashes reader_test.cpp store_test.cpp command_test.cpp
  LIBRARIES crashes-parts DEPENDS sluice crashes layers runner vm-sim exerciser)
