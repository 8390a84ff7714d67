// The back end's pipeline: select, allocate and emit each function, callees first and on several threads.
#pragma once

#include <memory>

#include "ir/pipeline.h"
#include "regalloc/emitter.h"
#include "regalloc/select/selector.h"

namespace c0n::regalloc {

// Each thread makes one selector and one emitter.
class Target {
public:
  virtual ~Target() = default;
  virtual const Convention& convention() const = 0;
  virtual std::unique_ptr<Selector> make_selector(const ir::Module& module, const Symbols& symbols) const = 0;
  virtual std::unique_ptr<Emitter> make_emitter(const ir::Module& module, const Symbols& symbols) const = 0;
};

struct Options {
  bool optimise = true;  // or else loops get no special care
  bool verify = false;   // a fault in an allocation or an encoding is then an internal error
};

object::Program compile_module(ir::Pipeline& pipeline, const Target& target, const Options& options);

}  // namespace c0n::regalloc
