sluice_add_test(from-syzkaller convert_test.cpp DEPENDS sluice from-syzkaller vm-gce vm-qemu)
