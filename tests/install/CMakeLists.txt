sluice_add_test(install install_test.cpp VM)
