// The one place that knows which back end serves which target.
#pragma once

#include "driver/options.h"
#include "ir/pipeline.h"
#include "ir/target.h"
#include "object/code.h"

namespace c0n::driver {

struct BackEnd {
  ir::Target (*describe)(const Options&);
  object::Program (*generate)(ir::Pipeline&, const Options&);
  // Nothing if the disassembler is not installed.
  std::optional<std::string> (*listing)(const object::Program&, const Sources&);
  std::string_view disassembler;  // its Debian package
};

const BackEnd& back_end_for(Target target);

}  // namespace c0n::driver
