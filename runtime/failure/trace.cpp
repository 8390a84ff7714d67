#include "runtime/failure/trace.h"

#include "runtime/program.h"

namespace c0n::runtime {
namespace {

template <class Row>
const Row* rows_of(abi::Span span) {
  uintptr_t tables = reinterpret_cast<uintptr_t>(&c0n_tables);
  return reinterpret_cast<const Row*>(tables + span.offset);
}

// The last row whose pc, its first field, is at most `pc`.
template <class Row>
const Row* row_at_or_before(abi::Span span, uint32_t pc) {
  const Row* rows = rows_of<Row>(span);
  uint32_t low = 0;
  for (uint32_t high = span.count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (*reinterpret_cast<const uint32_t*>(rows + middle) <= pc)
      low = middle + 1;
    else
      high = middle;
  }
  return low == 0 ? nullptr : rows + low - 1;
}

uint32_t code_offset(uintptr_t pc) { return pc - reinterpret_cast<uintptr_t>(c0n_code); }

const abi::Site* find_call(uintptr_t return_address) {
  if (!is_compiled_code(return_address - 1)) return nullptr;
  const auto* site = row_at_or_before<abi::Site>(c0n_tables.calls, code_offset(return_address));
  return site != nullptr && site->pc == code_offset(return_address) ? site : nullptr;
}

const abi::Frame& frame_row(uint32_t frame) { return rows_of<abi::Frame>(c0n_tables.frames)[frame]; }

#ifdef __aarch64__
// The call from the compiled function whose record, which tops its frame, is at `record`, somewhere above `below`.
CallSite call_site_under(char* record, char* below, uintptr_t return_address) {
  constexpr size_t largest_frames = 16 * mebibyte;
  if (record < below || record > below + largest_frames) return {0, below};
  const auto* row = row_at_or_before<abi::UnwindRow>(c0n_tables.unwind, code_offset(return_address - 1));
  char* sp = record + sizeof(uintptr_t) - row->distance;
  return sp >= below ? CallSite{return_address, sp} : CallSite{0, below};
}
#endif

// The call of a C function that has not saved its return address anywhere, if that is what was interrupted.
CallSite call_in_link_register([[maybe_unused]] const Thread& thread, [[maybe_unused]] const Registers& registers) {
#ifdef __aarch64__
  uintptr_t link = without_signature(registers.link());
  char* sp = readable_stack(thread, reinterpret_cast<char*>(registers.sp()));
  char* record = reinterpret_cast<char*>(registers.numbered(29));
  bool is_readable = record >= sp && record < thread.stack_top;
  if (is_readable && find_call(link) != nullptr && without_signature(reinterpret_cast<uintptr_t*>(record)[1]) != link)
    return call_site_under(record, sp, link);
#endif
  return {};
}

// The call whose return address a C or C++ function has saved at `place`.
CallSite call_site_at(char* place) {
  uintptr_t return_address = without_signature(*reinterpret_cast<uintptr_t*>(place));
#ifdef __x86_64__
  return {return_address, place + sizeof(uintptr_t)};
#else
  // Such a frame may go on above its record. But the saved x29 leads to the caller's record.
  return call_site_under(reinterpret_cast<char**>(place)[-1], place + sizeof(uintptr_t), return_address);
#endif
}

// ---- Folding

constexpr size_t longest_cycle = 8;

bool next_user_activation(Trace& trace, Activation& activation) {
  trace.leave_libraries();
  if (trace.is_done()) return false;
  activation = trace.current();
  trace.advance();
  return true;
}

// Steps over `cycle` if that is what comes next.
bool skip_cycle(Trace& trace, const Activation* cycle, size_t length) {
  Trace ahead = trace;
  Activation activation;
  for (size_t index = 0; index < length; ++index)
    if (!next_user_activation(ahead, activation) || !(activation == cycle[index])) return false;
  trace = ahead;
  return true;
}

// Reads the shortest run of activations that comes three times in a row, or else just one. Gives its length.
size_t read_cycle(Trace& trace, Activation* cycle, size_t& repeats) {
  repeats = 0;
  Trace after = trace;
  for (size_t length = 1; length <= longest_cycle && next_user_activation(after, cycle[length - 1]); ++length) {
    Trace ahead = after;
    size_t count = 0;
    while (skip_cycle(ahead, cycle, length)) ++count;
    if (count < 2) continue;
    trace = ahead;
    repeats = count;
    return length;
  }
  return next_user_activation(trace, cycle[0]) ? 1 : 0;
}

void write_activation(Message& message, const Activation& activation) {
  message << "  at " << text_of(activation.function) << " (" << activation.position << ")\n";
}

}  // namespace

const char* text_of(abi::Text text) { return text == abi::none ? "" : rows_of<char>(c0n_tables.text) + text; }

const char* tag_name(uint64_t tag) {
  return tag != 0 && tag < c0n_tables.tags.count ? text_of(rows_of<abi::Text>(c0n_tables.tags)[tag]) : nullptr;
}

bool is_compiled_code(uintptr_t pc) { return pc - reinterpret_cast<uintptr_t>(c0n_code) < c0n_tables.code_size; }

const abi::Check* find_check(uintptr_t pc) {
  if (!is_compiled_code(pc)) return nullptr;
  const auto* check = row_at_or_before<abi::Check>(c0n_tables.checks, code_offset(pc));
  return check != nullptr && check->site.pc == code_offset(pc) ? check : nullptr;
}

Message& operator<<(Message& message, abi::Position position) {
  if (position.line == 0) return message << "unknown place";
  message << text_of(rows_of<abi::File>(c0n_tables.files)[position.file].name);
  return message << ":" << position.line << ":" << position.column;
}

bool Activation::is_in_library() const {
  return position.line != 0 && rows_of<abi::File>(c0n_tables.files)[position.file].is_library != 0;
}

bool Activation::operator==(const Activation& other) const {
  return function == other.function && position.line == other.position.line &&
         position.column == other.position.column && position.file == other.position.file;
}

[[gnu::noinline]] CallSite compiled_caller() {
  struct FrameRecord {
    FrameRecord* caller;
    uintptr_t return_address;
  };
  char* top = current_thread().stack_top;
  auto* record = static_cast<FrameRecord*>(__builtin_frame_address(0));
  while (!is_compiled_code(record->return_address - 1)) {
    if (record->caller <= record || reinterpret_cast<char*>(record->caller) >= top) return {0, top};
    record = record->caller;
  }
  return call_site_at(reinterpret_cast<char*>(&record->return_address));
}

Trace Trace::from_call(const Thread& thread, CallSite call) {
  Trace trace(thread);
  trace.return_to(call);
  trace.skip_hidden();
  return trace;
}

Trace Trace::from_trap(const Thread& thread, const Registers& registers) {
  Trace trace(thread);
  uintptr_t pc = registers.pc();
  char* sp = reinterpret_cast<char*>(registers.sp());
  trace.link_register_ = registers.link();
  if (const abi::Check* check = find_check(pc))
    trace.enter(&check->site, code_offset(pc), sp);
  else if (is_compiled_code(pc))
    trace.enter(row_at_or_before<abi::Site>(c0n_tables.functions, code_offset(pc)), code_offset(pc), sp);
  else if (CallSite call = call_in_link_register(thread, registers); call.return_address != 0)
    trace.return_to(call);
  else
    trace.search_stack(readable_stack(thread, sp));
  trace.skip_hidden();
  return trace;
}

Activation Trace::current() const { return {frame_row(frame_).function, position_}; }

void Trace::enter(const abi::Site* site, uint32_t pc, char* sp) {
  const auto* row = row_at_or_before<abi::UnwindRow>(c0n_tables.unwind, pc);
  if (site == nullptr || row == nullptr) return;
  site_ = site;
  distance_ = row->distance;
  frame_ = site->frame;
  position_ = site->position;
  sp_ = sp;
}

void Trace::return_to(CallSite call) {
  frame_ = abi::none;
  if (call.return_address == return_address_ && return_address_ != 0) {
    frame_ = site_->frame;
    position_ = site_->position;
    sp_ = call.sp;
  } else if (const abi::Site* site = find_call(call.return_address)) {
    return_address_ = call.return_address;
    enter(site, site->pc - 1, call.sp);
  } else {
    search_stack(call.sp);
  }
}

// C code and the runtime have no rows in the tables. Their frames end at the next word that is a known return address.
void Trace::search_stack(char* from) {
  constexpr size_t largest_foreign_stack = mebibyte;
  char* end = link_ != nullptr ? link_->boundary : top_;
  if (end > from && static_cast<size_t>(end - from) > largest_foreign_stack) end = from + largest_foreign_stack;
  for (char* place = from; place < end; place += sizeof(uintptr_t)) {
    uintptr_t word = without_signature(*reinterpret_cast<uintptr_t*>(place));
    if (find_call(word) == nullptr) continue;
    CallSite call = call_site_at(place);
    if (call.return_address != 0) return return_to(call);
  }
  if (link_ == nullptr) return;
  const TraceLink* link = link_;
  link_ = link->next;
  top_ = link->origin_stack_top;
  return_to(link->origin);
}

void Trace::step() {
  const abi::Frame& frame = frame_row(frame_);
  if (frame.caller != abi::none) {
    frame_ = frame.caller;
    position_ = frame.call;
  } else if (distance_ == abi::UnwindRow::in_link_register) {
    uintptr_t return_address = link_register_;
    link_register_ = 0;
    return_to({return_address, sp_});
  } else {
    char* place = sp_ + distance_;
    return_to({*reinterpret_cast<uintptr_t*>(place), place + sizeof(uintptr_t)});
  }
}

// A call that has no position enters an outlined block, which stands in for the function that it was cut from.
void Trace::skip_hidden() {
  while (!is_done() && (frame_row(frame_).function == abi::none || position_.line == 0)) step();
}

void Trace::advance() {
  step();
  skip_hidden();
}

abi::Text Trace::leave_libraries() {
  abi::Text called = abi::none;
  for (; !is_done() && current().is_in_library(); advance()) called = current().function;
  return called;
}

void write_trace(Message& message, Trace trace, size_t limit) {
  Activation cycle[longest_cycle];
  for (size_t lines = 0; lines < limit;) {
    size_t repeats;
    size_t length = read_cycle(trace, cycle, repeats);
    if (length == 0) return;
    for (size_t index = 0; index < length; ++index) write_activation(message, cycle[index]);
    lines += length;
    if (repeats == 0) continue;
    if (length == 1)
      message << "  ... and " << repeats << " more of the same call\n";
    else
      message << "  ... and " << repeats << " more rounds of these " << length << " calls\n";
  }
  size_t left = 0;
  while (next_user_activation(trace, cycle[0])) ++left;
  if (left > 1) message << "  ... and " << left - 1 << (left == 2 ? " other call\n" : " other calls\n");
  if (left > 0) write_activation(message, cycle[0]);
}

}  // namespace c0n::runtime
