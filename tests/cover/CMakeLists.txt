sluice_add_test(diff diff_test.cpp LIBRARIES Sluice::symbols)
# These boot nothing, but need the reference kernel.
sluice_add_test(cover cover_test.cpp VM
  LIBRARIES test-module Sluice::corpus Sluice::symbols DEPENDS sluice cover crashes)
