#include "regalloc/recorder.h"

namespace c0n::regalloc {

void Recorder::start(const ir::Function* source, object::Symbol symbol) {
  source_ = source;
  code_.symbol = symbol;
  code_.alignment = 16;
  code_.is_hidden = !source || source->location == Location::none;
  code_.bytes.clear();
  code_.pool.clear();
  code_.relocations.clear();
  code_.sites.clear();
  code_.unwind_rows.clear();
  code_.saved_registers.clear();
  code_.line_rows.clear();
  code_.inlined_calls.clear();
  code_.variables = source ? source->variables : std::vector<DebugVariableId>();
  last_location_ = Location::none;
  if (source) inlined_.assign(source->frames.size(), object::InlinedCall::none);
}

object::Site Recorder::site_of(ir::Value origin) {
  const ir::Instruction& instruction = (*source_)[origin];
  object::Site site{
      .failure = instruction.failure, .location = instruction.location, .inlined = inlined_call(instruction.frame)};
  if (instruction.op == ir::Op::check) site.text = module_.strings[instruction.text()];
  return site;
}

void Recorder::note_frame(uint32_t offset, uint32_t size, uint32_t saved) {
  std::vector<object::UnwindRow>& rows = code_.unwind_rows;
  if (!rows.empty() && rows.back().offset == offset) rows.pop_back();
  object::UnwindRow before = rows.empty() ? object::UnwindRow{} : rows.back();
  if (before.frame_size != size || before.saved != saved) rows.push_back({offset, size, saved});
}

// Only the frames that are mentioned are listed, each after its caller.
object::InlinedCall Recorder::inlined_call(ir::Frame frame) {
  for (ir::Frame up = frame; up != ir::Frame::own && inlined_[up] == object::InlinedCall::none;
       up = source_->frames[up].caller)
    unknown_.push_back(up);
  for (; !unknown_.empty(); unknown_.pop_back()) {
    const ir::InlinedCall& call = source_->frames[unknown_.back()];
    inlined_[unknown_.back()] =
        code_.inlined_calls.add({module_[call.callee].name, call.location, inlined_[call.caller]});
  }
  return inlined_[frame];
}

}  // namespace c0n::regalloc
