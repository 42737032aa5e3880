sluice_add_test_plugin(exerciser exerciser.cpp)
sluice_add_test(runner runner_test.cpp DEPENDS sluice runner crashes layers vm-sim exerciser)
