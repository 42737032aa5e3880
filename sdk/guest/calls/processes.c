/* Pseudo-calls for processes and their state. */
#include <cpuid.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

/* Makes a clone system call. The child lives long enough for the program to act on it, and exits.
 * Its stack and TLS are whatever the program gave, so it uses neither. */
static long clone_idle_child(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                             uint64_t e) {
  static const struct timespec lifetime = {0, 150000000};
  register uint64_t r10 __asm__("r10") = d;
  register uint64_t r8 __asm__("r8") = e;
  long result = number;
  __asm__ volatile(
      "syscall\n"
      "test %%rax, %%rax\n"
      "jnz 1f\n"
      "mov %%rbx, %%rdi\n"
      "xor %%esi, %%esi\n"
      "mov %[pause], %%eax\n"
      "syscall\n"
      "xor %%edi, %%edi\n"
      "mov %[leave], %%eax\n"
      "syscall\n"
      "1:"
      : "+a"(result)
      : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8),
        "b"(&lifetime), [pause] "i"(SYS_nanosleep), [leave] "i"(SYS_exit)
      : "rcx", "r11", "memory", "cc");
  if (result < 0) {
    errno = (int)-result;
    return -1;
  }
  return result;
}

/* (flags, stack, stack size, parent's tid, child's tid, tls): never shares memory. */
long syz_clone(const uint64_t* arguments) {
  return clone_idle_child(SYS_clone, arguments[0] & ~(uint64_t)CLONE_VM,
                          (arguments[1] + arguments[2]) & ~15ULL, arguments[3], arguments[4],
                          arguments[5]);
}

/* (struct clone_args, its size): never shares memory. */
long syz_clone3(const uint64_t* arguments) {
  uint64_t fields[32] = {0};
  if (arguments[1] > sizeof(fields)) {
    errno = E2BIG;
    return -1;
  }
  memcpy(fields, (const void*)arguments[0], arguments[1]);
  fields[0] &= ~(uint64_t)CLONE_VM;
  return clone_idle_child(SYS_clone3, (uint64_t)fields, arguments[1], 0, 0, 0);
}

/* (pid, flags): never of the sandbox's first process, whose descriptors are not the program's. */
long syz_pidfd_open(const uint64_t* arguments) {
  const int pid = (int)arguments[0];
  return syscall(SYS_pidfd_open, pid == 1 ? 0 : pid, arguments[1]);
}

/* (key, rights): sets a protection key's two bits in PKRU. */
long syz_pkey_set(const uint64_t* arguments) {
  unsigned unused = 0;
  unsigned abilities = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &abilities, &unused);
  const unsigned shift = arguments[0] % 16 * 2;
  /* Key 0 covers the stack. */
  if (!(abilities & bit_OSPKE) || shift == 0) {
    return -1;
  }
  uint32_t rights = 0;
  __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
  rights = (rights & ~(3U << shift)) | (uint32_t)(arguments[1] & 3) << shift;
  __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
  return 0;
}
