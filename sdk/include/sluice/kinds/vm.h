/* Kinds that a VM backend serves. Streams are descriptors, which close with the result that
 * carries them. */
#pragma once

#include "sluice/abi/flow.h"

/* To the backend. Payload: sluice_vm_boot. Result: sluice_vm_machine, also with FAILED, where only
 * `fate` and `boot_log` are set. Releasing the result destroys the machine. */
#define SLUICE_VM_BOOT "vm.boot/1"

/* To a machine. Payload: a path on the host. Result: the file's path in the guest. */
#define SLUICE_VM_COPY "vm.copy/1"
/* To a machine. Payload: arguments, each ended by NUL. Result: sluice_vm_process. */
#define SLUICE_VM_SPAWN "vm.spawn/1"
/* To a machine, after contact is lost. Result: a sluice_vm_fate, and perhaps a message. */
#define SLUICE_VM_FATE "vm.fate/1"
/* To a machine; optional. Makes the kernel print its stacks on the console. */
#define SLUICE_VM_DIAGNOSE "vm.diagnose/1"

typedef uint32_t sluice_vm_fate;
enum {
  SLUICE_VM_RUNNING,
  SLUICE_VM_GUEST_STOPPED,  /* The guest did not boot, or it reset or powered off. */
  SLUICE_VM_INFRASTRUCTURE, /* The VMM or the service failed; another try may work. */
  SLUICE_VM_PREEMPTED,
  SLUICE_VM_MISCONFIGURED /* No try will work until the user acts. */
};

typedef struct sluice_vm_boot {
  uint32_t size;
  uint32_t slot; /* From 0. A slot's last machine is released before its next is asked for. */
  /* The static program that the caller will copy and spawn, and its arguments, each ended by NUL.
   * A backend that has no system to boot makes it init, with these arguments, and with standard
   * input and output to be found on the virtio-serial port named "sluice". Copying and spawning it
   * then give that process. */
  sluice_text program;
} sluice_vm_boot;

typedef struct sluice_vm_machine {
  uint32_t size;
  sluice_vm_fate fate;
  sluice_executor executor;
  int32_t console;      /* Readable. Ends when the machine does. */
  sluice_text boot_log; /* What the console said before `console` takes over. */
} sluice_vm_machine;

typedef struct sluice_vm_process {
  uint32_t size;
  int32_t input;  /* Writable. */
  int32_t output; /* Readable. May be the same descriptor as `input`. */
  int32_t errors; /* Readable, or -1. */
} sluice_vm_process;
