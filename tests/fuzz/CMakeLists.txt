# libFuzzer targets, which scripts/fuzz-parsers builds with clang and runs. Every other build only
# compiles them, so that they cannot rot.
function(sluice_add_fuzzer name)
  if(SLUICE_SANITIZE MATCHES fuzzer-no-link)
    add_executable(fuzz-${name} ${name}_fuzzer.cpp)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT ${name}_fuzzer.cpp)
  endif()
  sluice_test_code(fuzz-${name})
  target_compile_definitions(fuzz-${name} PRIVATE SLUICE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
endfunction()

sluice_add_fuzzer(console crashes-parts)
sluice_add_fuzzer(corpus_db Sluice::prog)
sluice_add_fuzzer(coverage_column Sluice::corpus)
sluice_add_fuzzer(descriptions Sluice::prog)
sluice_add_fuzzer(diff Sluice::symbols)
sluice_add_fuzzer(inflate Sluice::backend)
sluice_add_fuzzer(program Sluice::prog)
sluice_add_fuzzer(syzkaller_config from-syzkaller-parts)
sluice_add_fuzzer(test_file runtest-parts Sluice::csource)
sluice_add_fuzzer(wire runner-wire)

# A copy of its own, since the guest library is never sanitized.
target_sources(fuzz-inflate PRIVATE ${PROJECT_SOURCE_DIR}/sdk/guest/calls/inflate.c)
target_include_directories(fuzz-inflate PRIVATE ${PROJECT_SOURCE_DIR}/sdk/guest)
target_compile_definitions(fuzz-inflate PRIVATE _GNU_SOURCE)
