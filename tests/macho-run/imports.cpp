// Only names that someone has compared between the two systems are bound, so a new import of the runtime's is refused
// until it is listed here or has a shim.
#include <dlfcn.h>
#include <string.h>

#include "tests/macho-run/loader.h"

namespace macho_run {
namespace {

// Besides these, all of libm is the same on both systems, but for the last bit of some results.
constexpr char same_in_glibc[] =
    " isalnum isalpha isdigit islower isspace isupper tolower toupper"
    " bcmp bzero memchr memcmp memcpy memmove memset"
    " strcat strchr strcmp strcpy strdup strerror strlen strncmp strncpy strnlen strrchr strstr"
    " abort abs atof atoi atol calloc exit _exit free getenv labs llabs malloc realloc setenv strtod strtol strtoll"
    " fclose feof ferror fflush fgetc fgets flockfile fopen fputc fputs fread fseek ftell ftrylockfile funlockfile"
    " fwrite getc getc_unlocked getchar getline putc putchar puts remove rename ungetc"
    " close getpid isatty nanosleep pause read sched_yield sleep time usleep write"
    " pthread_detach pthread_equal pthread_exit pthread_getspecific pthread_join pthread_self pthread_setspecific ";

bool is_same_in_glibc(const char* name) {
  size_t length = strlen(name);
  for (const char* found = strstr(same_in_glibc, name); found != nullptr; found = strstr(found + 1, name))
    if (found[-1] == ' ' && found[length] == ' ') return true;
  return false;
}

bool is_in_libm(void* address) {
  Dl_info place;
  return dladdr(address, &place) != 0 && strstr(place.dli_fname, "/libm.so") != nullptr;
}

}  // namespace

void* address_of_import(const char* name) {
  const Shim* lists[] = {signal_shims, thread_shims, system_shims, stream_shims};
  for (const Shim* shim : lists)
    for (; shim->name != nullptr; ++shim)
      if (strcmp(shim->name, name) == 0) return shim->address;
  static void* libm_then_libc = dlopen("libm.so.6", RTLD_LAZY);
  void* address = dlsym(libm_then_libc, name);
  if (address == nullptr || !(is_same_in_glibc(name) || is_in_libm(address))) refuse("there is no shim for %s", name);
  return address;
}

}  // namespace macho_run
