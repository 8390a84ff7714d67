#include "ir/opt/context.h"

namespace c0n::ir {

void Context::remark(Value about, std::string_view text, std::string_view subject) {
  if (!remarks_) return;
  // What happens inside a library is reported at the user's call.
  Location location = function[about].location;
  Frame frame = function[about].frame;
  for (; frame != Frame::own && module[function.frames[frame].callee].in_library; frame = function.frames[frame].caller)
    location = function.frames[frame].location;
  if (location == Location::none || (frame == Frame::own && function.in_library)) return;
  remarks_->push_back({location, std::string(text).append(subject)});
}

}  // namespace c0n::ir
