// The module around the functions. To be a fair rival it tells LLVM what a good front end would: which accesses cannot
// alias, that lengths never change, what the runtime's calls touch, that allocation is fresh and zeroed, and that a
// failure does not return. It leaves the site tables empty, so a failure is reported without its place.
#include "ir/text/llvm.h"

#include <cstdio>

#include "ir/pipeline.h"
#include "ir/text/llvm_module.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace llvm {
namespace {

using std::to_string;

constexpr std::string_view triples[] = {"x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu",
                                        "arm64-apple-macosx12"};

constexpr std::string_view thread_in_variable = R"(
@c0n_thread = external thread_local(localexec) global [0 x i8], align 64
define internal ptr @c0n.thread() alwaysinline #0 {
  %thread = call ptr @llvm.threadlocal.address.p0(ptr @c0n_thread)
  ret ptr %thread
}
declare ptr @llvm.threadlocal.address.p0(ptr)
attributes #0 = { nounwind }
)";

constexpr std::string_view thread_in_register = R"(
define internal ptr @c0n.thread() alwaysinline #0 {
  %thread = call ptr asm sideeffect "mov $0, x28", "=r"() memory(inaccessiblemem: read) willreturn
  ret ptr %thread
}
attributes #0 = { nounwind "frame-pointer"="non-leaf" "target-features"="+v8.1a,+neon,+reserve-x28" }
)";

// It stays a call, because LLVM can only remove an object, or know that nothing else points to it, while it is one.
constexpr std::string_view allocator = R"(
define internal noalias nonnull align 8 ptr @c0n.allocate(i64 %size, i32 %run) noinline willreturn
    allockind("alloc,zeroed") allocsize(0) "alloc-family"="c0n" memory(inaccessiblemem: readwrite) #0 {
  %thread = call ptr @c0n.thread()
  %cursor = getelementptr inbounds { ptr, ptr }, ptr %thread, i32 %run, i32 0
  %limit = getelementptr inbounds { ptr, ptr }, ptr %thread, i32 %run, i32 1
  %object = load volatile ptr, ptr %cursor, align 8
  %end = load volatile ptr, ptr %limit, align 8
  %next = getelementptr i8, ptr %object, i64 %size
  %is_full = icmp ugt ptr %next, %end
  br i1 %is_full, label %slow, label %fast
fast:
  store volatile ptr %next, ptr %cursor, align 8
  ret ptr %object
slow:
  %first = tail call ptr @{}(i32 %run)
  ret ptr %first
}
declare ptr @{}(i32) cold nounwind
declare void @{}(i32, ptr) cold noreturn nounwind memory(inaccessiblemem: readwrite)
@{} = external hidden constant [0 x i8], align 64
@{} = hidden constant i8 0
@{} = hidden constant [{} x i8] zeroinitializer, align 4

!0 = !{!"c0n"}
!1 = !{i32 0, i32 -2147483648}
!2 = !{ }
)";

static_assert(abi::cursor_offset(1) == 16 && abi::limit_offset(0) == 8, "as @c0n.allocate has them");

constexpr uint32_t first_free_metadata = 3;

std::string escaped(std::string_view text) {
  std::string result;
  for (unsigned char c : text) {
    char escape[4] = {char(c)};
    if (c < ' ' || c > '~' || c == '"' || c == '\\') std::snprintf(escape, sizeof escape, "\\%02X", c);
    result += escape;
  }
  return result;
}

// Each may allocate or fail, which counts as touching memory that the program cannot see.
std::string_view memory_attribute(const Effects& effects) {
  if (effects.writes != 0) return "";
  return effects.reads != 0 ? " memory(read, inaccessiblemem: readwrite)"
                            : " memory(argmem: read, inaccessiblemem: readwrite)";
}

// The runtime takes a function value as a record.
bool may_take_function(const Function& function) {
  return function.linkage == Linkage::external && function.effects.uses_system && !function.parameters.empty();
}

uint32_t tag_number(MemoryClass memory) { return first_free_metadata + 2 * index_of(memory); }

}  // namespace

std::string splice(std::string_view pattern, Words words) {
  std::string text;
  for (std::string_view word : words) {
    size_t hole = pattern.find("{}");
    text.append(pattern.substr(0, hole)).append(word);
    pattern.remove_prefix(hole + 2);
  }
  return text.append(pattern);
}

std::string_view type_name(Type type) {
  constexpr std::string_view names[] = {"void", "i8", "i32", "i64", "double", "ptr"};
  return names[uint8_t(lane_type(type))];
}

Globals::Globals(const Module& module, c0n::Target target) : module_(module), target_(target) {
  is_value_.assign(module.function_count(), false);
  for (FunctionId id : module.emission_order) {
    for (const Instruction& instruction : module[id].instruction_table()) {
      Op op = instruction.op;
      bool may_call_back = op == Op::call && may_take_function(module[instruction.callee()]);
      has_records_ |= may_call_back || op == Op::code_address || op == Op::own_record;
      if (op != Op::function_value && op != Op::code_address && op != Op::call_closure) continue;
      is_value_[instruction.callee()] = module[instruction.callee()].linkage == Linkage::internal;
    }
  }
}

void Globals::declare(const std::string& symbol, const std::string& declaration) {
  declarations_.try_emplace(symbol, declaration);
}

std::string Globals::declaration_of(const Function& function, std::string_view symbol) const {
  std::string parameters;
  for (Type type : function.parameters) parameters.append(parameters.empty() ? "" : ", ").append(type_name(type));
  if (function.variadic) parameters += parameters.empty() ? "..." : ", ...";
  bool allocates = function.name == abi::symbol::alloc || function.name == abi::symbol::alloc_array;
  return splice("declare {}{} {}({}) nounwind{}{}",
                {allocates ? "noalias nonnull align 8 " : "", type_name(function.result), symbol, parameters,
                 function.no_return ? " cold noreturn" : "", memory_attribute(function.effects)});
}

std::string Globals::function(FunctionId id) {
  const Function& function = module_[id];
  if (id == module_.main) return splice("@{}", {abi::symbol::program_main});
  if (function.linkage != Linkage::external)
    return splice("@\"{}.{}\"", {escaped(function.name), to_string(index_of(id))});
  std::string symbol = splice("@\"{}\"", {escaped(function.name)});
  if (!declarations_.contains(symbol)) declare(symbol, declaration_of(function, symbol));
  return symbol;
}

std::string Globals::record(FunctionId id) {
  if (!has_records_) return function(id);
  std::string symbol = "@c0n.record." + to_string(index_of(id));
  declare(symbol, splice("{} = private constant ptr {}, align 8", {symbol, function(id)}));
  return symbol;
}

std::string Globals::string(StringId id) {
  const std::string& text = module_.strings[id];
  std::string symbol = "@c0n.string." + to_string(index_of(id));
  if (!declarations_.contains(symbol)) {
    std::string bytes = splice("[{} x i8]", {to_string(text.size() + 1)});
    declare(symbol, splice("{} = private unnamed_addr constant { i32, {} } { i32 {}, {} c\"{}\\00\" }, align 4",
                           {symbol, bytes, to_string(text.size()), bytes, escaped(text)}));
  }
  return splice("getelementptr inbounds (i8, ptr {}, i64 {})", {symbol, to_string(-abi::length_offset)});
}

std::string Globals::alias_tag(MemoryClass memory) {
  classes_.insert(memory);
  return ", !tbaa !" + to_string(tag_number(memory));
}

std::string Globals::opening() const { return splice("target triple = \"{}\"\n", {triples[int(target_)]}); }

std::string Globals::closing() const {
  std::string text = "\n";
  for (const auto& [symbol, declaration] : declarations_) text += declaration + '\n';
  text += keeps_thread_in_register() ? thread_in_register : thread_in_variable;
  namespace symbol = abi::symbol;
  text += splice(allocator, {symbol::alloc_slow, symbol::alloc_slow, symbol::fail_check, symbol::zeros, symbol::code,
                             symbol::tables, to_string(sizeof(abi::Tables))});
  for (MemoryClass memory : classes_) {
    std::string type = to_string(tag_number(memory) + 1);
    text += splice("!{} = !{!{}, !{}, i64 0}\n", {to_string(tag_number(memory)), type, type});
    text += splice("!{} = !{!\"class {}\", !0, i64 0}\n", {type, to_string(index_of(memory))});
  }
  return text;
}

}  // namespace llvm

std::string print_llvm(Module& module, c0n::Target target) {
  for (FunctionId id : module.functions())
    if (module[id].has_body()) llvm::give_conditions_values(module[id]);
  PipelineOptions options;
  options.optimise = false;
  Pipeline(module, Target{}, options).finish_all();

  llvm::Globals globals(module, target);
  std::string text = globals.opening();
  for (FunctionId id : module.emission_order) text += llvm::print_function(globals, id);
  return text + globals.closing();
}

}  // namespace c0n::ir
