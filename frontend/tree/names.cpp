// The name table: open addressing, at most half full.
#include "frontend/tree/names.h"

namespace c0n::frontend {

Names::Names() : slots_(512) {
  for (uint32_t number = 0; number < keyword_count; ++number) intern(spelling(Token(uint32_t(first_keyword) + number)));
}

Name Names::intern(std::string_view text) {
  uint32_t hash = 0;
  for (const char byte : text) hash = mix(hash, byte);
  return intern(text, hash);
}

Name Names::intern(std::string_view text, uint32_t hash) {
  uint32_t at = home(hash);
  for (; slots_[at].name != Name::none; at = (at + 1) & (slots_.size() - 1))
    if (slots_[at].hash == hash && this->text(slots_[at].name) == text) return slots_[at].name;
  const Name name = entries_.add({text.data(), uint32_t(text.size()), {}});
  slots_[at] = {hash, name};
  if (2 * entries_.size() > slots_.size()) grow();
  return name;
}

void Names::grow() {
  std::vector<Slot> old(2 * slots_.size());
  old.swap(slots_);
  for (const Slot& slot : old) {
    if (slot.name == Name::none) continue;
    uint32_t at = home(slot.hash);
    while (slots_[at].name != Name::none) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace c0n::frontend
