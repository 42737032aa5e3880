sluice_add_test(mutation properties_test.cpp guidance_test.cpp LIBRARIES fuzzer-mutation)
