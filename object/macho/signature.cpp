// Unlike the rest of the file, a signature is big-endian.
#include "object/macho/signature.h"

#include <nettle/sha2.h>

#include <array>
#include <bit>

namespace c0n::object::macho {
namespace {

constexpr uint8_t page_log2 = 12;
constexpr uint32_t signed_page = 1 << page_log2;
constexpr uint32_t directory_offset = 24;
constexpr uint32_t directory_fields_size = 88;

uint32_t hashes_offset(std::string_view name) {
  return align_up(directory_offset + directory_fields_size + name.size() + 1, 16);
}

uint32_t page_count(uint32_t size) { return align_up(size, signed_page) / signed_page; }

void append_words(Bytes& out, std::initializer_list<uint32_t> words) {
  for (uint32_t word : words) append(out, std::byteswap(word));
}

class Hasher {
public:
  Hasher() { sha256_init(&state_); }
  void add(std::string_view bytes) {
    sha256_update(&state_, bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
  }
  // Starts afresh too.
  void finish_into(Bytes& out) {
    std::array<uint8_t, SHA256_DIGEST_SIZE> digest;
    sha256_digest(&state_, digest.size(), digest.data());
    append(out, digest);
  }

private:
  sha256_ctx state_;
};

// The hashes of the pages up to `limit`. A last page that is not full is not padded.
Bytes hash_pages(const FileImage& file, uint32_t limit) {
  Hasher hasher;
  Bytes hashes;
  uint32_t done = 0;
  for (std::string_view piece : file.pieces()) {
    while (!piece.empty() && done < limit) {
      std::string_view part = piece.substr(0, signed_page - done % signed_page);
      hasher.add(part);
      piece.remove_prefix(part.size());
      done += size_of(part);
      if (done % signed_page == 0 || done == limit) hasher.finish_into(hashes);
    }
  }
  return hashes;
}

Bytes uuid_from(std::string_view hashes) {
  Hasher hasher;
  Bytes uuid;
  hasher.add(hashes);
  hasher.finish_into(uuid);
  uuid.resize(16);
  uuid[6] = static_cast<char>((uuid[6] & 0x0f) | 0x30);  // the version that says "made by hashing"
  uuid[8] = static_cast<char>((uuid[8] & 0x3f) | 0x80);
  return uuid;
}

}  // namespace

uint32_t signature_size(uint32_t signed_size, std::string_view name) {
  return hashes_offset(name) + page_count(signed_size) * SHA256_DIGEST_SIZE;
}

void sign(FileImage& file, std::string_view name, uint32_t text_size, uint32_t uuid_offset) {
  constexpr uint32_t super_blob = 0xfade0cc0, code_directory = 0xfade0c02, version = 0x20400;
  constexpr uint32_t ad_hoc_by_linker = 0x20002, sha256 = 2, main_binary = 1;
  uint32_t limit = file.size();
  Bytes hashes = hash_pages(file, limit);
  file.overwrite_header(uuid_offset, uuid_from(hashes));
  hashes.replace(0, SHA256_DIGEST_SIZE, hash_pages(file, signed_page));

  uint32_t size = signature_size(limit, name);
  Bytes out;
  append_words(out, {super_blob, size, 1, 0, directory_offset, 0});
  append_words(out, {code_directory, size - directory_offset, version, ad_hoc_by_linker,
                     hashes_offset(name) - directory_offset, directory_fields_size, 0, page_count(limit), limit});
  append(out, std::array<uint8_t, 4>{SHA256_DIGEST_SIZE, sha256, 0, page_log2});
  append_words(out, {0, 0, 0, 0, 0, 0});                    // no scatter list, team or 64-bit limit
  append_words(out, {0, 0, 0, text_size, 0, main_binary});  // the executable segment: offset, size and flags
  append_string(out, name);
  pad(out, 16);
  file.add(out + hashes);
}

}  // namespace c0n::object::macho
