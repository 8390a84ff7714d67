// The name table: open addressing, at most half full.
#include "frontend/tree/names.h"

namespace c0n::frontend {

Names::Names() : slots_(256), mask_(slots_.size() - 1) {
  for (uint32_t number = 0; number < keyword_count; ++number) intern(spelling(Token(uint32_t(first_keyword) + number)));
}

Name Names::intern(std::string_view text) {
  uint64_t hash = 0;
  for (const char byte : text) hash = mix(hash, byte);
  return intern(text, hash);
}

Name Names::add(uint32_t slot, std::string_view text, uint64_t hash) {
  const Name name = entries_.add({text.data(), uint32_t(text.size()), {}});
  slots_[slot] = {hash, uint32_t(text.size()), name};
  if (2 * entries_.size() > slots_.size()) grow();
  return name;
}

void Names::grow() {
  std::vector<Slot> old(2 * slots_.size());
  old.swap(slots_);
  mask_ = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.name == Name::none) continue;
    uint32_t at = home(slot.hash);
    while (slots_[at].name != Name::none) at = (at + 1) & mask_;
    slots_[at] = slot;
  }
}

}  // namespace c0n::frontend
