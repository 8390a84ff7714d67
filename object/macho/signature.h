// The ad-hoc code signature without which macOS runs no arm64 program: a SHA-256 of each 4 KiB of the file.
#pragma once

#include "object/bytes.h"

namespace c0n::object::macho {

// The size of the signature of a file that has `signed_size` bytes before it.
uint32_t signature_size(uint32_t signed_size, std::string_view name);

// Appends the signature to a finished file. The UUID at `uuid_offset` of its header is derived from the same hashes,
// so that equal programs give equal files.
void sign(FileImage& file, std::string_view name, uint32_t text_size, uint32_t uuid_offset);

}  // namespace c0n::object::macho
