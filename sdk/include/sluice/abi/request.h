/* A request: the one thing that plugins exchange. */
#pragma once

#include "sluice/abi/base.h"

typedef uint32_t sluice_status;
enum {
  SLUICE_SUCCESS = 0,
  SLUICE_FAILED = 1,    /* The executor could not do it; the message says why. */
  SLUICE_CRASHED = 2,   /* It was running when its machine died. */
  SLUICE_RESTARTED = 3, /* It was only queued on a machine that went away. */
  SLUICE_HUNG = 4,      /* It did not end, and could not be killed. */
  SLUICE_CANCELLED = 5  /* Its owner dropped it. */
};

enum {
  SLUICE_IMPORTANT = 1 /* Worth one more try after a crash. */
};

typedef struct sluice_result {
  sluice_status status;
  sluice_data data;    /* As the kind defines it. May be empty, whatever the status. */
  sluice_data message; /* Text for a person. */
} sluice_result;

/* Made by the host. It has one owner at a time, who passes it on or calls `finish`. */
typedef struct sluice_request {
  uint32_t size;
  uint32_t flags;
  const char* kind;     /* "name/version"; a string that lives for ever. */
  sluice_data payload;  /* As the kind defines it. The owner may change it. */
  sluice_result result; /* Set while callbacks run; they may change it. */

  /* Ends ownership and takes the result's references. The callbacks then run from the loop,
   * newest first, and the request is freed after the last. */
  void (*finish)(struct sluice_request* request, sluice_result result);
} sluice_request;

/* Told once that a request has finished. By returning true, `run` keeps the request: it becomes
 * the owner, and older callbacks wait for the next `finish`. `release`, if not null, is called
 * once, whether or not `run` ever was. */
typedef struct sluice_callback {
  void* self;
  bool (*run)(void* self, sluice_request* request);
  void (*release)(void* self);
} sluice_callback;
