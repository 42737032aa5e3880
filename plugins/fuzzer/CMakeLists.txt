add_subdirectory(mutation)

add_library(fuzzer-campaign STATIC
  archive.cpp back_off.cpp breeder.cpp campaign.cpp config.cpp desk.cpp explore.cpp faults.cpp
  findings.cpp focus.cpp hints.cpp inquiry.cpp intake.cpp knowledge.cpp lab.cpp ledger.cpp
  novelty.cpp nursery.cpp outcome.cpp resume.cpp rota.cpp runnable.cpp scheduler.cpp seeding.cpp
  seeds.cpp slices.cpp trial.cpp)
target_link_libraries(fuzzer-campaign PUBLIC
  fuzzer-mutation Sluice::corpus Sluice::kernel Sluice::symbols)

sluice_add_bundled_plugin(fuzzer plugin.cpp LIBRARIES fuzzer-campaign)
