sluice_add_test(mutation properties_test.cpp guidance_test.cpp LIBRARIES fuzzer-mutation)
sluice_add_test(mutation-vm images_vm_test.cpp VM LIBRARIES fuzzer-mutation
  DEPENDS sluice layers checker runner sluice-agent crashes vm-qemu runtest)
