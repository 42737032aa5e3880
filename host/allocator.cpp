// The process allocates with mimalloc: glibc is slow where one thread frees what another has made.
#include <malloc.h>
#include <mimalloc.h>

// Plugins give free memory back with glibc's call, which would no longer find any.
[[gnu::visibility("default")]] int malloc_trim(size_t /*pad*/) noexcept {
  mi_collect(true);
  return 1;
}
