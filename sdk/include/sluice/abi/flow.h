/* Sources give requests when asked; Executors accept them. */
#pragma once

#include "sluice/abi/request.h"

/* The consumer's side of a Source. The host delivers both calls from the loop, so a Source may
 * make them at any time. */
typedef struct sluice_listener {
  void* self;
  /* `next` may now have something. Owed after `next` gave nothing; harmless at other times. */
  void (*wake)(void* self);
  /* The Source's job is done. `report` is JSON for the stage that follows, or empty. */
  void (*end)(void* self, sluice_text report);
} sluice_listener;

/* A Source has exactly one consumer. */
typedef struct sluice_source {
  void* self;
  /* Gives up ownership of a request, or returns null. Never waits. */
  sluice_request* (*next)(void* self);
  /* Called once, before `next`. */
  void (*listen)(void* self, sluice_listener listener);
} sluice_source;

typedef struct sluice_executor {
  void* self;
  /* Takes ownership. A request of an unknown kind finishes as SLUICE_FAILED. */
  void (*submit)(void* self, sluice_request* request);
} sluice_executor;

/* What a component offers. The functions of a role that it does not play are null. */
typedef struct sluice_endpoints {
  sluice_source source;
  sluice_executor executor;
} sluice_endpoints;
