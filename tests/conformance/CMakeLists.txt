sluice_add_test_plugin(faulty faulty.cpp)
sluice_add_test(conformance layers_test.cpp workloads_test.cpp
  DEPENDS sluice-fuzz compare conformance crush faulty runtest vm-sim)
sluice_add_test(conformance-vm machines_test.cpp VM DEPENDS sluice conformance vm-qemu)
