// From a trap to its report. The handler only saves the registers and sends the thread on to report_fault, on its own
// stack, where it can wait for its turn and be stopped by the collector like any other code.
#include "runtime/arithmetic.h"
#include "runtime/failure/report.h"

namespace c0n::runtime {
namespace {

using abi::Failure;

struct Fault {
  Registers registers;
  Signal signal;
  bool is_overflow;
};

struct CheckedValue {
  bool is_known;
  int64_t number;
};

CheckedValue read_operand(const abi::Operand& operand, bool is_wide, const Registers& registers) {
  uint64_t value = operand.number;
  if (operand.kind != abi::Operand::constant) value += registers.numbered(operand.hardware_register);
  if (operand.kind == abi::Operand::in_memory) {
    bool is_near_null = value + abi::null_guard < 2 * abi::null_guard;
    if (is_near_null) return {false, 0};
    memcpy(&value, reinterpret_cast<const void*>(value), is_wide ? 8 : 4);
  }
  return {operand.kind != abi::Operand::unknown, is_wide ? static_cast<int64_t>(value) : static_cast<int32_t>(value)};
}

void describe_null(Report& report) {
  if (const char* function = report.library_function())
    report.message << function << " was given a NULL pointer";
  else
    report.message << "the pointer is NULL";
}

void describe_index(Message& message, CheckedValue index, CheckedValue length) {
  if (index.is_known)
    message << "index " << index.number << " is out of bounds";
  else
    message << "the index is out of bounds";
  if (length.is_known) message << " for an array of length " << length.number;
}

void describe_division(Message& message, Failure failure, CheckedValue divisor, bool is_wide) {
  if (failure == Failure::divide && divisor.is_known)
    failure = divisor.number == 0 ? Failure::divide_by_zero : Failure::divide_overflow;
  if (failure == Failure::divide_by_zero)
    message << "division by zero";
  else if (failure == Failure::divide_overflow)
    message << "dividing " << (is_wide ? INT64_MIN : INT32_MIN) << " by -1 overflows";
  else
    message << "division by zero, or of the most negative number by -1";
}

void describe_shift(Message& message, CheckedValue count, CheckedValue width) {
  if (count.is_known)
    message << "cannot shift by " << count.number;
  else
    message << "cannot shift this far";
  if (width.is_known) message << ": the count must be from 0 to " << width.number - 1;
}

void describe_cast(Message& message, CheckedValue tag, const char* wanted) {
  const char* held = tag.is_known ? tag_name(tag.number) : nullptr;
  message << "cannot cast to " << wanted << ": this void* ";
  if (held != nullptr)
    message << "was made from " << held;
  else
    message << "was made from another type";
}

void describe_contract(Report& report, const char* keyword, const char* condition) {
  const char* function = report.library_function();
  if (function == nullptr && !report.trace().is_done()) function = text_of(report.trace().current().function);
  report.message << keyword << " failed";
  if (function != nullptr) report.message << " in " << function;
  if (*condition != '\0') report.message << ": " << condition;
}

// A broken precondition is the caller's fault. For a library's, the report is at the caller already.
void name_caller(Report& report) {
  Trace trace = report.trace();
  if (report.library_function() != nullptr || trace.is_done()) return;
  const char* callee = text_of(trace.current().function);
  trace.advance();
  trace.leave_libraries();
  if (trace.is_done()) return;
  Activation caller = trace.current();
  report.message << caller.position << ": note: " << text_of(caller.function) << " called " << callee << " here";
  report.end_line();
}

Signal describe_overflow(Message& message) {
  message << "stack overflow: the recursion is too deep, or never ends";
  return Signal::segmentation;
}

// Gives the signal that ends the program.
Signal describe_check(Report& report, const abi::Check& check, const char* text, const Registers& registers) {
  Message& message = report.message;
  CheckedValue first = read_operand(check.first, check.is_wide, registers);
  CheckedValue second = read_operand(check.second, check.is_wide, registers);
  switch (check.failure) {
    case Failure::none:
    case Failure::null_pointer: describe_null(report); return Signal::segmentation;
    case Failure::default_array:
      message << "the array was never allocated, so it has no elements";
      return Signal::segmentation;
    case Failure::index: describe_index(message, first, second); return Signal::segmentation;
    case Failure::tag: describe_cast(message, first, text); return Signal::segmentation;
    case Failure::stack_overflow: return describe_overflow(message);
    case Failure::divide:
    case Failure::divide_by_zero:
    case Failure::divide_overflow:
      describe_division(message, check.failure, second, check.is_wide);
      return Signal::arithmetic;
    case Failure::shift: describe_shift(message, first, second); return Signal::arithmetic;
    case Failure::assertion: describe_contract(report, "assert", text); break;
    case Failure::requires_clause: describe_contract(report, "@requires", text); break;
    case Failure::ensures_clause: describe_contract(report, "@ensures", text); break;
    case Failure::loop_invariant: describe_contract(report, "@loop_invariant", text); break;
    case Failure::assert_clause: describe_contract(report, "@assert", text); break;
  }
  return Signal::abort;
}

Signal describe_stray_fault(Message& message, const Fault& fault) {
  message << (fault.signal == Signal::arithmetic            ? "arithmetic fault"
              : fault.signal == Signal::illegal_instruction ? "illegal instruction"
                                                            : "invalid memory access");
  if (!is_compiled_code(fault.registers.pc())) message << " in C code that was called from here";
  return fault.signal;
}

[[noreturn]] void report_fault(void* pointer) {
  const Fault& fault = *static_cast<Fault*>(pointer);
  set_current_thread(interrupted_thread());
  Report report(Trace::from_trap(current_thread(), fault.registers));
  const abi::Check* check = fault.is_overflow ? nullptr : find_check(fault.registers.pc());
  Signal ending = fault.is_overflow  ? describe_overflow(report.message)
                  : check != nullptr ? describe_check(report, *check, text_of(check->text), fault.registers)
                                     : describe_stray_fault(report.message, fault);
  report.end_line();
  if (check != nullptr && check->failure == Failure::requires_clause) name_caller(report);
  report.finish(ending);
}

// Opens half of the guard, so that a thread with little or no stack left can still report. It works only once.
bool make_room_to_report(Thread& thread, const char* sp) {
  constexpr size_t reserve = stack_guard_size / 2;
  if (sp > thread.stack_bottom + reserve / 2) return true;
  if (thread.has_used_reserve || !set_accessible(thread.stack_bottom - reserve, reserve, true)) return false;
  thread.has_used_reserve = true;
  thread.stack_bottom -= reserve;
  return true;
}

void on_fault(Signal signal, SignalInfo* info, SignalContext* context) {
  Thread* thread = interrupted_thread();
  Registers& registers = registers_of(context);
  char* sp = reinterpret_cast<char*>(registers.sp());
  if (thread == nullptr) die_by(signal);
  auto bottom = reinterpret_cast<uintptr_t>(thread->stack_bottom);
  bool is_access = signal == Signal::segmentation || signal == Signal::bus;
  bool is_overflow = is_access && bottom - fault_address(info) <= stack_guard_size;
  bool is_on_own_stack = sp <= thread->stack_top && sp > thread->stack_bottom - stack_guard_size / 4;
  if (thread->is_reporting || !is_on_own_stack || !make_room_to_report(*thread, sp)) {
    fflush(standard_output());
    Message() << (is_overflow ? "c0n: stack overflow\n" : "c0n: a fault left the program in no state to say more\n");
    die_by(is_access ? Signal::segmentation : signal);
  }
  auto* fault = reinterpret_cast<Fault*>(round_down(registers.sp() - red_zone - sizeof(Fault), alignof(Fault)));
  *fault = {registers, signal, is_overflow};
  registers.redirect(report_fault, fault, reinterpret_cast<uint64_t>(fault));
}

}  // namespace

extern "C" [[noreturn]] void c0n_fail_check(uint32_t kind, const char* text) {
  probe_stack();
  abi::Check check{};
  check.failure = static_cast<Failure>(kind);
  if (check.failure == Failure::divide_overflow) check.failure = Failure::divide;  // its width is not known
  Report report(Trace::from_call(current_thread(), compiled_caller()));
  Signal ending = describe_check(report, check, text, Registers{});
  report.end_line();
  report.finish(ending);
}

void catch_faults() {
  handle_signal(Signal::segmentation, on_fault);
  handle_signal(Signal::illegal_instruction, on_fault);
  handle_signal(Signal::arithmetic, on_fault);
  handle_signal(Signal::bus, on_fault);  // what a guard page raises on macOS
}

}  // namespace c0n::runtime
