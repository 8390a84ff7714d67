// Hardware registers, numbered so that any set of them is one word.
#pragma once

#include <bit>
#include <cstdint>

namespace c0n::regalloc {

// The general registers are 0 to 31 and the vector registers 32 to 63, each in the order of their encoding.
enum class Register : uint8_t { none = UINT8_MAX };
enum class Bank : uint8_t { general, vector };

constexpr uint32_t bank_size = 32;
constexpr uint32_t register_count = 2 * bank_size;

constexpr Register general_register(uint32_t number) { return Register(number); }
constexpr Register vector_register(uint32_t number) { return Register(bank_size + number); }
constexpr Bank bank_of(Register reg) { return Bank(uint32_t(reg) / bank_size); }
constexpr uint32_t encoding_of(Register reg) { return uint32_t(reg) % bank_size; }

class RegisterSet {
public:
  struct Iterator {
    uint64_t rest;
    constexpr Register operator*() const { return Register(std::countr_zero(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    constexpr bool operator==(const Iterator&) const = default;
  };

  constexpr RegisterSet() = default;
  // A register stands for the set of just itself, and Register::none for the empty set.
  constexpr RegisterSet(Register reg) : bits_(reg == Register::none ? 0 : uint64_t(1) << uint32_t(reg)) {}

  static constexpr RegisterSet from_bits(uint64_t bits) {
    RegisterSet set;
    set.bits_ = bits;
    return set;
  }
  // Both ends are included.
  static constexpr RegisterSet between(Register first, Register last) {
    return from_bits((uint64_t(2) << uint32_t(last)) - (uint64_t(1) << uint32_t(first)));
  }
  static constexpr RegisterSet of(Bank bank) { return from_bits(uint64_t(UINT32_MAX) << (uint32_t(bank) * bank_size)); }

  constexpr uint64_t bits() const { return bits_; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr int count() const { return std::popcount(bits_); }
  constexpr bool contains(Register reg) const { return (bits_ & RegisterSet(reg).bits_) != 0; }
  constexpr Register first() const { return empty() ? Register::none : *begin(); }
  constexpr Register last() const { return empty() ? Register::none : Register(63 - std::countl_zero(bits_)); }
  constexpr Iterator begin() const { return {bits_}; }
  static constexpr Iterator end() { return {0}; }

  constexpr void operator|=(RegisterSet other) { bits_ |= other.bits_; }
  constexpr void operator&=(RegisterSet other) { bits_ &= other.bits_; }
  constexpr void operator-=(RegisterSet other) { bits_ &= ~other.bits_; }
  constexpr bool operator==(const RegisterSet&) const = default;

private:
  uint64_t bits_ = 0;
};

constexpr RegisterSet operator|(RegisterSet a, RegisterSet b) { return RegisterSet::from_bits(a.bits() | b.bits()); }
constexpr RegisterSet operator|(Register a, Register b) { return RegisterSet(a) | RegisterSet(b); }
constexpr RegisterSet operator&(RegisterSet a, RegisterSet b) { return RegisterSet::from_bits(a.bits() & b.bits()); }
constexpr RegisterSet operator-(RegisterSet a, RegisterSet b) { return RegisterSet::from_bits(a.bits() & ~b.bits()); }

// What the allocator knows of a processor. Among equals it takes the lowest register.
struct RegisterFile {
  RegisterSet allocatable;
  RegisterSet callee_saved;

  constexpr RegisterSet caller_saved() const { return allocatable - callee_saved; }
};

}  // namespace c0n::regalloc
