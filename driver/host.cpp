#include "driver/host.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#ifdef __x86_64__
#define _Bool bool  // the header is written for C
#include <sys/platform/x86.h>
#endif

namespace c0n::driver {

// glibc has asked the processor already. Asking again is slow in a virtual machine, where each cpuid traps.
Cpu host_cpu() {
#ifdef __x86_64__
  bool has_v3 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&
                CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C) && CPU_FEATURE_ACTIVE(LZCNT) &&
                CPU_FEATURE_ACTIVE(MOVBE);
  bool has_v4 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512CD) &&
                CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL);
  // The family and the model, of Skylake to Comet Lake.
  constexpr unsigned model_mask = 0xFFF0FF0;
  constexpr unsigned skylakes[] = {0x406E0, 0x50650, 0x506E0, 0x806E0, 0x906E0, 0xA0650, 0xA0660};
  unsigned signature = __x86_get_cpuid_feature_leaf(CPUID_INDEX_1)->cpuid_array[cpuid_register_index_eax];
  if (has_v3 && std::ranges::contains(skylakes, signature & model_mask)) return skylake;
  if (has_v3) return {has_v4 ? CpuLevel::v4 : CpuLevel::v3};
#endif
  return {};
}

ProcessResult run_process(const std::vector<std::string>& command, const Redirections& files) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  // The signals that c0n holds back are not held back from the child.
  posix_spawnattr_t attributes;
  sigset_t no_signals;
  sigemptyset(&no_signals);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  auto redirect = [&](int stream, const std::string& path, int mode) {
    if (!path.empty()) posix_spawn_file_actions_addopen(&actions, stream, path.c_str(), mode, 0600);
  };
  redirect(STDIN_FILENO, files.input, O_RDONLY);
  redirect(STDOUT_FILENO, files.output, O_WRONLY | O_CREAT | O_TRUNC);
  redirect(STDERR_FILENO, files.errors, O_WRONLY | O_CREAT | O_TRUNC);

  pid_t child = 0;
  int error = posix_spawnp(&child, words[0], &actions, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) return {error, false};
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {0, status == 0};
}

}  // namespace c0n::driver
