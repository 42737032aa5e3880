sluice_add_bundled_plugin(layers
  budget.cpp dedup.cpp defaults.cpp layers.cpp merge.cpp order.cpp priority.cpp queue.cpp retry.cpp
  sequence.cpp)
