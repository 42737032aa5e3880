sluice_add_test_plugin(scripted scripted.cpp)
sluice_test_code(scripted)
sluice_add_test(agent VM agent_test.cpp script.cpp
  LIBRARIES test-module Sluice::csource
  DEPENDS sluice-fuzz sluice-agent vm-qemu scripted)
