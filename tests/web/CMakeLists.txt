sluice_add_test(web server_test.cpp DEPENDS sluice-fuzz vm-sim)
sluice_add_test(web-vm pages_test.cpp VM DEPENDS sluice-fuzz vm-qemu sluice-agent)
