// What the program's functions, types and fields are called in the module. Each is entered on first use, and entering a
// function queues its body, so only what `main` reaches is ever lowered.
#pragma once

#include <vector>

#include "frontend/lower/debug_info.h"
#include "frontend/tree/program.h"
#include "ir/module.h"

namespace c0n::frontend {

class Symbols {
public:
  // A function that has a static record.
  struct StaticValue {
    Type type;
    ir::FunctionId function;
  };

  Symbols(Program& program, ir::Module& module)
      : program_(program), module_(module), describer_(program, module.debug_info) {}

  ir::Module& module() const { return module_; }
  DebugDescriber& describer() { return describer_; }

  // The function with a body. For an extern, that is a wrapper.
  ir::FunctionId function(FunctionId id);
  // Likewise, for calls through a record. Without captures the record is static.
  ir::FunctionId function_value(FunctionId id);
  ir::FunctionId external(FunctionId id);
  // A function that has no source; the caller gives it its body.
  ir::FunctionId add_generated(std::string name, Type signature, Location location);
  void add_static_value(Type type, ir::FunctionId function);
  const std::vector<StaticValue>& static_values() const { return static_values_; }
  // Gives a function that C calls, or that is written in C, the types of C's ABI.
  void use_c_types(ir::Declaration& declaration, Type signature) const;
  static uint32_t signature(Type function_type) { return index_of(function_type); }

  // The next function whose body is needed, or none.
  FunctionId take_queued() { return next_queued_ < queue_.size() ? queue_[next_queued_++] : FunctionId::none; }

  // For the part at `offset` of a cell or an element of type `root`.
  ir::MemoryClass memory_class(Type root, bool is_element, uint32_t offset);
  uint32_t tag(Type type, Span use);
  ir::StringId string(const Node& literal);

  // Once everything is lowered.
  void write_source_notes();

private:
  struct Entry {
    ir::FunctionId with_body = ir::FunctionId::none;
    ir::FunctionId external = ir::FunctionId::none;
  };

  struct Part {
    ir::MemoryClass memory;
    Type root;
    uint32_t offset;
  };

  Entry& entry(FunctionId id);
  ir::Declaration declaration(std::string name, Type signature, Location location) const;
  ir::Effects effects(const Function& function) const;
  std::string field_name(Part part) const;
  std::string capture_name(const Function& function, VariableId variable) const;
  bool follows_pointers(const Function& external) const;

  Program& program_;
  ir::Module& module_;
  DebugDescriber describer_;
  Table<FunctionId, Entry> entries_;
  std::vector<FunctionId> queue_;
  size_t next_queued_ = 0;
  std::vector<StaticValue> static_values_;
  PairMap<Type, uint32_t, ir::MemoryClass> memory_classes_;
  std::vector<Part> parts_;
  PairMap<Type, uint32_t, uint32_t> tags_;
  PairMap<uint32_t, uint32_t, ir::StringId> strings_;
};

}  // namespace c0n::frontend
