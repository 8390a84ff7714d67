// Darwin's pthread objects open with a signature, so one that is merely zeroed does not work.
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/macho-run/darwin.h"
#include "tests/macho-run/loader.h"

namespace macho_run {
namespace {

// It fills all of Darwin's size, to overrun a place that is too small.
template <class Body, size_t size>
struct Object {
  static constexpr long initialised = 0x54484441;

  void start(const Body& first) { *this = {initialised, first, {}}; }
  Body& body() {
    if (signature != initialised) refuse("a pthread object is used before its init call");
    return contents;
  }

  long signature;
  Body contents;
  char padding[size - sizeof(long) - sizeof(Body)];
};

struct Settings {
  size_t stack_size = darwin::default_stack_size;
  size_t guard_size = page_size;
  int detach_state = darwin::joinable;
};

using Attributes = Object<Settings, darwin::attributes_size>;
using Mutex = Object<pthread_mutex_t, darwin::mutex_size>;
using Condition = Object<pthread_cond_t*, darwin::condition_size>;  // glibc's is too large to fit

int start_attributes(Attributes* attributes) {
  attributes->start({});
  return 0;
}

template <size_t Settings::* size>
int set_size(Attributes* attributes, size_t bytes) {
  if (bytes % page_size != 0) return EINVAL;
  attributes->body().*size = bytes;
  return 0;
}

int set_detach_state(Attributes* attributes, int state) {
  if (state != darwin::joinable && state != darwin::detached) return EINVAL;
  attributes->body().detach_state = state;
  return 0;
}

int get_detach_state(Attributes* attributes, int* state) {
  *state = attributes->body().detach_state;
  return 0;
}

int create_thread(pthread_t* thread, Attributes* attributes, void* (*start)(void*), void* argument) {
  Settings settings = attributes != nullptr ? attributes->body() : Settings();
  pthread_attr_t own;
  pthread_attr_init(&own);
  pthread_attr_setstacksize(&own, settings.stack_size);
  pthread_attr_setguardsize(&own, settings.guard_size);
  if (settings.detach_state == darwin::detached) pthread_attr_setdetachstate(&own, PTHREAD_CREATE_DETACHED);
  return pthread_create(thread, &own, start, argument);
}

int create_key(unsigned long* key, void (*at_exit)(void*)) {
  pthread_key_t narrow;
  int status = pthread_key_create(&narrow, at_exit);
  *key = narrow;
  return status;
}

int start_mutex(Mutex* mutex, const void* attributes) {
  if (attributes != nullptr) refuse("a mutex has attributes");
  mutex->start(PTHREAD_MUTEX_INITIALIZER);
  return 0;
}

int start_condition(Condition* condition, const void* attributes) {
  if (attributes != nullptr) refuse("a condition variable has attributes");
  condition->start(static_cast<pthread_cond_t*>(malloc(sizeof(pthread_cond_t))));
  return pthread_cond_init(condition->body(), nullptr);
}

template <class Any>
int destroy(Any* object) {
  object->body();
  object->signature = 0;
  return 0;
}

int lock(Mutex* mutex) { return pthread_mutex_lock(&mutex->body()); }
int try_lock(Mutex* mutex) { return pthread_mutex_trylock(&mutex->body()); }
int unlock(Mutex* mutex) { return pthread_mutex_unlock(&mutex->body()); }
int wait(Condition* condition, Mutex* mutex) { return pthread_cond_wait(condition->body(), &mutex->body()); }
int wake_one(Condition* condition) { return pthread_cond_signal(condition->body()); }
int wake_all(Condition* condition) { return pthread_cond_broadcast(condition->body()); }

}  // namespace

const Shim thread_shims[] = {
    {"pthread_attr_init", start_attributes},
    {"pthread_attr_destroy", destroy<Attributes>},
    {"pthread_attr_setstacksize", set_size<&Settings::stack_size>},
    {"pthread_attr_setguardsize", set_size<&Settings::guard_size>},
    {"pthread_attr_setdetachstate", set_detach_state},
    {"pthread_attr_getdetachstate", get_detach_state},
    {"pthread_create", create_thread},
    {"pthread_key_create", create_key},
    {"pthread_mutex_init", start_mutex},
    {"pthread_mutex_destroy", destroy<Mutex>},
    {"pthread_mutex_lock", lock},
    {"pthread_mutex_trylock", try_lock},
    {"pthread_mutex_unlock", unlock},
    {"pthread_cond_init", start_condition},
    {"pthread_cond_destroy", destroy<Condition>},
    {"pthread_cond_wait", wait},
    {"pthread_cond_signal", wake_one},
    {"pthread_cond_broadcast", wake_all},
    {},
};

}  // namespace macho_run
