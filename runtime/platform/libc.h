// The parts of libc and pthreads that the runtime calls, declared here so that it builds for every target with no SDK.
// Only what is the same on Linux and macOS belongs here; platform/system.cpp has the rest.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace c0n::runtime {

struct CFile;
using ThreadHandle = uintptr_t;

// Room for any target's pthread_attr_t, pthread_mutex_t or pthread_cond_t. Each needs its init call.
struct PthreadObject {
  uint64_t words[8];
};

extern "C" {
#pragma GCC visibility push(default)

void* memcpy(void* to, const void* from, size_t size);
void* memset(void* to, int byte, size_t size);
int memcmp(const void* a, const void* b, size_t size);
size_t strlen(const char* text);
size_t strnlen(const char* text, size_t limit);
char* strstr(const char* text, const char* wanted);
long strtol(const char* text, char** end, int base);
char* strerror(int code);
int snprintf(char* buffer, size_t size, const char* format, ...);
void* calloc(size_t count, size_t size);
void* realloc(void* memory, size_t size);
void free(void* memory);
char* getenv(const char* name);
[[noreturn]] void exit(int status);
[[noreturn]] void _exit(int status);

CFile* fopen(const char* path, const char* mode);
int fclose(CFile* file);
size_t fread(void* bytes, size_t size, size_t count, CFile* file);
size_t fwrite(const void* bytes, size_t size, size_t count, CFile* file);
long getline(char** line, size_t* capacity, CFile* file);
int getc(CFile* file);
int ungetc(int byte, CFile* file);
int setvbuf(CFile* file, char* buffer, int mode, size_t size);
int fflush(CFile* file);
int feof(CFile* file);
int ferror(CFile* file);
void flockfile(CFile* file);
int ftrylockfile(CFile* file);
long write(int descriptor, const void* bytes, size_t size);
int isatty(int descriptor);

int pause();
int usleep(uint32_t microseconds);
int sched_yield();

int pthread_create(ThreadHandle* thread, const PthreadObject* attributes, void* (*start)(void*), void* argument);
int pthread_join(ThreadHandle thread, void** result);
ThreadHandle pthread_self();
int pthread_kill(ThreadHandle thread, int signal);
int pthread_attr_init(PthreadObject* attributes);
int pthread_attr_destroy(PthreadObject* attributes);
int pthread_attr_setstacksize(PthreadObject* attributes, size_t size);
int pthread_attr_setguardsize(PthreadObject* attributes, size_t size);
int pthread_attr_getdetachstate(const PthreadObject* attributes, int* state);
int pthread_attr_setdetachstate(PthreadObject* attributes, int state);
int pthread_mutex_init(PthreadObject* mutex, const void* attributes);
int pthread_mutex_lock(PthreadObject* mutex);
int pthread_mutex_unlock(PthreadObject* mutex);
int pthread_cond_init(PthreadObject* condition, const void* attributes);
int pthread_cond_wait(PthreadObject* condition, PthreadObject* mutex);
int pthread_cond_signal(PthreadObject* condition);

#pragma GCC visibility pop
}

}  // namespace c0n::runtime
