set(pipeline sluice layers checker runner crashes)
sluice_add_test(checker simulated_test.cpp DEPENDS ${pipeline} vm-sim)
sluice_add_test(checker-vm kernel_test.cpp VM DEPENDS ${pipeline} vm-qemu sluice-agent)
