/* A plugin in plain C, with no more than the ABI's headers.
 *
 *   greet    a Source of one request, whose payload is its options; it ends when that finishes
 *   listen   prints the payloads of a Source, and stops the run at its end */
#include <stdlib.h>
#include <string.h>

#include "sluice/abi/plugin.h"

#ifndef CLAIMED_VERSION
#define CLAIMED_VERSION SLUICE_ABI_VERSION
#endif

typedef struct component {
  const sluice_host* host;
  sluice_data options;
  sluice_listener listener;
  sluice_source source;
} component;

static bool prepare(const sluice_host* host, sluice_text options, void** out) {
  component* self = calloc(1, sizeof(component));
  void* copy = memcpy(malloc(options.size), options.data, options.size);
  self->host = host;
  self->options = (sluice_data){.data = copy, .size = options.size, .owner = copy, .release = free};
  *out = self;
  return true;
}

static void destroy(void* self) {
  free(((component*)self)->options.owner);
  free(self);
}

static bool greeted(void* opaque, sluice_request* request) {
  component* self = opaque;
  *self->host->counter(self->host, "greetings", SLUICE_COUNTER_SUMMARY, "Answered") +=
      request->result.status == SLUICE_SUCCESS;
  self->listener.end(self->listener.self, (sluice_text){0});
  return false;
}

static sluice_request* greet_next(void* opaque) {
  component* self = opaque;
  if (self->options.data == NULL) {
    return NULL;
  }
  sluice_request* request = self->host->request(self->host, "greeting/1", self->options);
  self->options = (sluice_data){0};
  self->host->on_finish(self->host, request, (sluice_callback){self, greeted, NULL});
  return request;
}

static void greet_listen(void* self, sluice_listener listener) {
  ((component*)self)->listener = listener;
}

static bool greet_construct(void* self, sluice_text input, sluice_endpoints* out) {
  (void)input;
  out->source = (sluice_source){self, greet_next, greet_listen};
  return true;
}

static void listen_wake(void* opaque) {
  component* self = opaque;
  sluice_request* request = NULL;
  while ((request = self->source.next(self->source.self)) != NULL) {
    self->host->print(self->host, (sluice_text){request->payload.data, request->payload.size});
    request->finish(request, (sluice_result){.status = SLUICE_SUCCESS});
  }
}

static void listen_end(void* opaque, sluice_text report) {
  (void)report;
  component* self = opaque;
  self->host->stop(self->host);
}

static bool listen_construct(void* opaque, sluice_text input, sluice_endpoints* out) {
  (void)out;
  component* self = opaque;
  sluice_endpoints linked;
  if (!self->host->open_link(self->host, "source", 0, input, &linked)) {
    return false;
  }
  self->source = linked.source;
  self->source.listen(self->source.self, (sluice_listener){self, listen_wake, listen_end});
  listen_wake(self);
  return true;
}

static const sluice_factory greet = {
    sizeof(sluice_factory),
    "{\"name\": \"greet\", \"source\": [\"greeting/1\"], \"options\": {"
    "\"word\": {\"type\": \"string\"}, \"times\": {\"type\": \"integer\", \"minimum\": 1},"
    "\"loud\": {\"type\": \"boolean\"}, \"extra\": {\"type\": \"object\"},"
    "\"files\": {\"type\": \"array\", \"items\": {\"type\": \"string\", \"format\": "
    "\"existing-path\"}}}}",
    prepare, greet_construct, destroy};

static const sluice_factory listen = {sizeof(sluice_factory),
                                      "{\"name\": \"listen\", \"links\": {\"source\": {\"role\": "
                                      "\"source\", \"kinds\": [\"greeting/1\"]}}}",
                                      prepare, listen_construct, destroy};

const sluice_plugin* sluice_plugin_entry(void) {
  static const sluice_factory* const factories[] = {&greet, &listen};
  static const sluice_plugin plugin = {sizeof(sluice_plugin), CLAIMED_VERSION, 2, factories};
  return &plugin;
}
