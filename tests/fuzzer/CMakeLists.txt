set(pipeline sluice checker corpus cover crashes fuzzer layers repro runner sync web)
sluice_add_test(fuzzer campaign_test.cpp parts_test.cpp
  LIBRARIES fuzzer-campaign DEPENDS ${pipeline} vm-sim)
sluice_add_test(fuzzer-guest guest_test.cpp VM DEPENDS ${pipeline} sluice-agent vm-qemu)
# It boots nothing, but needs the reference kernel.
sluice_add_test(focus focus_test.cpp VM LIBRARIES fuzzer-campaign test-module)
