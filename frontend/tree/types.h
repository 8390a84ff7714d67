// Interned types, and the layout of structs. Typedefs leave no trace here, except C1's function types, which are
// nominal.
#pragma once

#include <span>
#include <string>

#include "frontend/tree/names.h"
#include "support/small_vector.h"
#include "support/sources.h"

namespace c0n::frontend {

enum class TypeKind : uint8_t {
  basic,
  pointer,           // to `element`
  array,             // of `element`
  structure,         // `structure`
  function,          // fn(...) -> `element`: a function value, and also the signature of any function
  named_function,    // C1's `typedef T name(...)`: `element` is its signature, and `prototype` holds its contracts
  function_address,  // of `&f` until it is converted; `element` is the signature
  placeholder,       // a generic's type parameter number `position`
};

using TypeList = SmallVector<Type, 8>;

struct TypeInfo {
  TypeKind kind = TypeKind::basic;
  bool has_placeholder = false;
  Type element = Type::none;
  Name name = Name::none;
  uint32_t position = 0;  // for a function, of its first parameter in the pool
  uint32_t count = 0;
  StructId structure = StructId::none;
  FunctionId prototype = FunctionId::none;
  Type pointer_to = Type::none;
  Type array_of = Type::none;
};

struct Layout {
  // A struct may be declared larger than anything that can be allocated. Sizes and offsets stop growing here.
  static constexpr uint32_t too_large = 1U << 30 | 8;

  uint32_t size = 0;
  uint8_t alignment = 1;
  bool has_pointers = false;
};

struct Field {
  Name name = Name::none;
  Type type = Type::none;
  Span span;
  uint32_t offset = 0;
};

struct Struct {
  Name name = Name::none;
  Span span;
  Type type = Type::none;
  bool is_defined = false;
  bool has_bare_name = false;
  bool is_reported = false;  // for being used without a definition
  // A generic has placeholders for arguments. An instance gets its fields when they are first needed.
  Type arguments = Type::none;
  StructId generic = StructId::none;
  FieldId first_field = FieldId::none;
  uint32_t field_count = 0;
  Layout layout;

  FieldId field(uint32_t number) const { return FieldId(index_of(first_field) + number); }
};

class Types {
public:
  Types();

  const TypeInfo& operator[](Type type) const { return types_[type]; }
  Struct& operator[](StructId id) const { return structs_[id]; }
  const Field& operator[](FieldId id) const { return fields_[id]; }
  uint32_t size() const { return types_.size(); }

  // A type made from Type::error is Type::error.
  Type pointer_to(Type element);
  Type array_of(Type element);
  Type function(std::span<const Type> parameters, Type result);
  // A list of type arguments, interned as the parameters of a function type.
  Type list(std::span<const Type> items) { return function(items, Type::void_); }
  Type function_address(Type signature);
  Type placeholder(uint32_t position, Name name);
  // Of a function value, or of C1's pointer to a function; otherwise none.
  Type called_signature(Type type) const {
    if (is(type, TypeKind::pointer) && is(element(type), TypeKind::named_function)) return element(element(type));
    return is(type, TypeKind::function) ? type : Type::none;
  }
  // What a thread may be started with, and what C's threads expect.
  Type task_type() { return function({}, Type::void_); }
  Type adapted_type() { return function(TypeList{Type::void_pointer}, Type::void_pointer); }
  Type add_named_function(Name name, Type signature, FunctionId prototype);
  StructId add_struct(Name name, Span span);
  Type instance(StructId generic, Type arguments);
  Type substitute(Type pattern, Type arguments);

  // The fields of one struct are added in a row, each of a type with a layout. Gives the field that had the name, if
  // any.
  FieldId add_field(StructId owner, Field field);
  void finish_struct(StructId id);
  FieldId find_field(StructId owner, Name name) const { return fields_by_name_.find(owner, name); }

  bool is(Type type, TypeKind kind) const { return types_[type].kind == kind; }
  Type element(Type type) const { return types_[type].element; }
  uint32_t count(Type function) const { return types_[function].count; }
  Type parameter(Type function, uint32_t number) const { return pool_[types_[function].position + number]; }
  Struct& struct_of(Type type) const { return structs_[types_[type].structure]; }
  // Whether a variable can hold it.
  bool is_small(Type type) const {
    return type != Type::void_ && !is(type, TypeKind::structure) && !is(type, TypeKind::named_function);
  }
  bool accepts_null(Type type) const {
    return is(type, TypeKind::pointer) || is(type, TypeKind::function) || is(type, TypeKind::function_address);
  }
  Layout layout(Type type) const;

  // As a program would write it; cut short if it is very long.
  std::string describe(Type type, const Names& names) const;
  std::string describe_list(Type list, const Names& names) const;

private:
  enum class Prefix : uint32_t { none, empty };  // the first few parameters of a function type

  Type derive(TypeKind kind, Type element);
  void append(std::string& text, Type type, const Names& names) const;
  void append_base(std::string& text, Type type, const Names& names) const;
  void append_list(std::string& text, Type list, const Names& names) const;

  StableTable<Type, TypeInfo> types_;
  StableTable<StructId, Struct> structs_;
  StableTable<FieldId, Field> fields_;
  std::vector<Type> pool_;
  PairMap<Prefix, Type, Prefix> prefixes_;
  uint32_t prefix_count_ = 2;
  PairMap<Prefix, Type, Type> functions_;
  PairMap<Type, TypeKind, Type> addresses_;
  PairMap<Name, uint32_t, Type> placeholders_;
  PairMap<StructId, Type, Type> instances_;
  PairMap<StructId, Name, FieldId> fields_by_name_;
};

constexpr bool is_integer(Type type) { return type == Type::int_ || type == Type::long_; }
constexpr bool is_number(Type type) { return is_integer(type) || type == Type::double_; }

}  // namespace c0n::frontend
