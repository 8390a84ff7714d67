// Signals, with Darwin's numbers, and handlers that see and change the registers in Darwin's layout.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "tests/macho-run/darwin.h"
#include "tests/macho-run/loader.h"

namespace macho_run {
namespace {

// By Darwin's number. Linux has no SIGEMT or SIGINFO, so two that Darwin lacks stand in.
constexpr int linux_signals[darwin::signal_count] = {
    0,       SIGHUP,  SIGINT,  SIGQUIT, SIGILL,    SIGTRAP, SIGABRT,  SIGSTKFLT, SIGFPE,  SIGKILL, SIGBUS,
    SIGSEGV, SIGSYS,  SIGPIPE, SIGALRM, SIGTERM,   SIGURG,  SIGSTOP,  SIGTSTP,   SIGCONT, SIGCHLD, SIGTTIN,
    SIGTTOU, SIGPOLL, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR,    SIGUSR1, SIGUSR2};

darwin::SignalAction actions[darwin::signal_count];

int to_linux(int signal) {
  if (signal < 0 || signal >= darwin::signal_count) refuse("there is no signal %d", signal);
  return linux_signals[signal];
}

int to_darwin(int signal) {
  int number = 1;
  while (linux_signals[number] != signal) ++number;
  return number;
}

sigset_t linux_set(darwin::SignalSet signals) {
  sigset_t set;
  sigemptyset(&set);
  for (int signal = 1; signal < darwin::signal_count; ++signal)
    if (signals >> (signal - 1) & 1) sigaddset(&set, to_linux(signal));
  return set;
}

darwin::SignalSet darwin_set(const sigset_t& set) {
  darwin::SignalSet signals = 0;
  for (int signal = 1; signal < darwin::signal_count; ++signal)
    signals |= uint32_t(sigismember(&set, to_linux(signal))) << (signal - 1);
  return signals;
}

bool is_function(const darwin::SignalAction& action) {
  return reinterpret_cast<uintptr_t>(action.handler) > reinterpret_cast<uintptr_t>(SIG_IGN);
}

void deliver(int linux_signal, siginfo_t* linux_info, void* linux_context) {
  // On Darwin only an address that is not mapped at all gives SIGSEGV.
  bool is_protected = linux_signal == SIGSEGV && linux_info->si_code == SEGV_ACCERR;
  int signal = is_protected ? darwin::bus_error : to_darwin(linux_signal);
  if (!is_function(actions[signal])) {
    raise(to_linux(signal));
    return;
  }

  mcontext_t& registers = static_cast<ucontext_t*>(linux_context)->uc_mcontext;
  auto& vectors = reinterpret_cast<fpsimd_context*>(registers.__reserved)->vregs;
  darwin::MachineContext machine{};
  memcpy(machine.x, registers.regs, sizeof machine.x);
  memcpy(machine.v, vectors, sizeof machine.v);
  machine.sp = registers.sp;
  machine.pc = registers.pc;
  darwin::Context context{};
  context.machine_size = sizeof machine;
  context.machine = &machine;
  darwin::SignalInfo info{};
  info.signal = signal;
  info.address = linux_info->si_addr;

  actions[signal].handler(signal, &info, &context);

  if (is_in_program(machine.pc)) machine.x[18] = 0;                           // which Darwin may do at any moment
  if (machine.sp % 16 != 0) refuse("sp is not aligned at %#lx", machine.pc);  // qemu would let it pass
  memcpy(registers.regs, machine.x, sizeof machine.x);
  registers.sp = machine.sp;
  registers.pc = machine.pc;
}

int set_action(int signal, const darwin::SignalAction* action, darwin::SignalAction* old) {
  int linux_signal = to_linux(signal);
  if (old != nullptr) *old = actions[signal];
  if (action == nullptr) return 0;
  if (action->flags & ~(darwin::on_stack | darwin::restart | darwin::no_defer | darwin::with_info))
    refuse("sigaction has the unknown flags %#x", action->flags);
  if (is_function(*action) && !(action->flags & darwin::with_info)) refuse("a handler lacks SA_SIGINFO");
  actions[signal] = *action;

  struct sigaction linux_action{};
  linux_action.sa_sigaction = is_function(*action) ? deliver : reinterpret_cast<decltype(&deliver)>(action->handler);
  linux_action.sa_mask = linux_set(action->mask);
  linux_action.sa_flags = SA_SIGINFO | (action->flags & darwin::on_stack ? SA_ONSTACK : 0) |
                          (action->flags & darwin::restart ? SA_RESTART : 0) |
                          (action->flags & darwin::no_defer ? SA_NODEFER : 0);
  return sigaction(linux_signal, &linux_action, nullptr);
}

int set_stack(const darwin::SignalStack* stack, darwin::SignalStack* old) {
  stack_t linux_stack{};
  if (old != nullptr && sigaltstack(nullptr, &linux_stack) == 0) {
    int flags = linux_stack.ss_flags & SS_DISABLE   ? darwin::stack_disabled
                : linux_stack.ss_flags & SS_ONSTACK ? darwin::stack_in_use
                                                    : 0;
    *old = {linux_stack.ss_sp, linux_stack.ss_size, flags};
  }
  if (stack == nullptr) return 0;
  // Darwin looks at the size even of a stack that is being taken away.
  if (stack->size < darwin::least_signal_stack || (stack->flags & ~darwin::stack_disabled))
    refuse("sigaltstack has the size %zu and the flags %#x", stack->size, stack->flags);
  linux_stack = {stack->base, stack->flags != 0 ? SS_DISABLE : 0, stack->size};
  return sigaltstack(&linux_stack, nullptr);
}

int set_mask(int how, const darwin::SignalSet* signals, darwin::SignalSet* old) {
  if (signals != nullptr && (how < darwin::block || how > darwin::set_mask))
    refuse("pthread_sigmask cannot do %d", how);
  sigset_t set = linux_set(signals != nullptr ? *signals : 0);
  sigset_t before;
  int status = pthread_sigmask(how == darwin::block     ? SIG_BLOCK
                               : how == darwin::unblock ? SIG_UNBLOCK
                                                        : SIG_SETMASK,
                               signals != nullptr ? &set : nullptr, &before);
  if (old != nullptr) *old = darwin_set(before);
  return status;
}

int suspend(const darwin::SignalSet* signals) {
  sigset_t set = linux_set(*signals);
  return sigsuspend(&set);
}

int send_to_thread(pthread_t thread, int signal) { return pthread_kill(thread, to_linux(signal)); }
int send_to_self(int signal) { return raise(to_linux(signal)); }

}  // namespace

const Shim signal_shims[] = {{"sigaction", set_action},
                             {"sigaltstack", set_stack},
                             {"pthread_sigmask", set_mask},
                             {"sigsuspend", suspend},
                             {"pthread_kill", send_to_thread},
                             {"raise", send_to_self},
                             {}};

}  // namespace macho_run
