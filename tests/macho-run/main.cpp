// Does what the kernel and dyld do before `main`. tests/object/macho_test.py checks the rules that they would enforce.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/macho-run/loader.h"

namespace macho_run {
namespace {

constexpr uint32_t magic_64 = 0xfeedfacf, cpu_arm64 = 0x0100000c, executable_file = 2;
constexpr uint32_t segment_command = 0x19, main_command = 0x80000028, fixups_command = 0x80000034;
constexpr int refusal_status = 126;

struct Header {
  uint32_t magic, cpu, cpu_subtype, file_type, command_count, commands_size, flags, reserved;
};
struct Command {
  uint32_t kind, size;
};
struct Segment : Command {
  char name[16];
  uint64_t address, size, offset, file_size;
  int most_protection, protection;
};
struct Main : Command {
  uint64_t offset;
};
struct Table : Command {
  uint32_t offset, size;
};
struct FixupsHeader {
  uint32_t version, starts, imports, names, import_count, import_format;
};
struct SegmentStarts {
  uint32_t size;
  uint16_t page_size, pointer_format;
  uint64_t address;
  uint32_t largest_pointer;
  uint16_t page_count, first_on_page[1];
};

const char* file;
char* image;
uint64_t image_size;
uint64_t preferred_address;

template <class T>
const T* at(const void* base, size_t offset) {
  return reinterpret_cast<const T*>(static_cast<const char*>(base) + offset);
}

template <class T, class Visit>
void for_each_command(uint32_t kind, Visit visit) {
  const Command* command = at<Command>(file, sizeof(Header));
  for (uint32_t left = at<Header>(file, 0)->command_count; left > 0;
       --left, command = at<Command>(command, command->size))
    if (command->kind == kind) visit(*static_cast<const T*>(command));
}

// __PAGEZERO is left out.
template <class Visit>
void for_each_segment(Visit visit) {
  for_each_command<Segment>(segment_command, [&](const Segment& segment) {
    if (segment.most_protection != 0) visit(segment);
  });
}

void open_file(const char* path) {
  int descriptor = open(path, O_RDONLY);
  struct stat status;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) refuse("cannot read %s: %m", path);
  file = static_cast<const char*>(mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0));
  close(descriptor);
  const Header* header = at<Header>(file, 0);
  if (file == MAP_FAILED || header->magic != magic_64 || header->cpu != cpu_arm64 ||
      header->file_type != executable_file)
    refuse("%s is not a Mach-O executable for arm64", path);
}

// Away from the address that the file asks for, as on macOS.
void map_segments() {
  for_each_segment([](const Segment& segment) {
    if (preferred_address == 0) preferred_address = segment.address;
    image_size = segment.address + segment.size - preferred_address;
  });
  image = map_pages(image_size, PROT_READ | PROT_WRITE);
  if (image == nullptr) refuse("cannot map the program: %m");
  for_each_segment([](const Segment& segment) {
    memcpy(image + (segment.address - preferred_address), file + segment.offset, segment.file_size);
  });
}

uint64_t field(uint64_t word, int first_bit, int width) { return word >> first_bit & ((uint64_t{1} << width) - 1); }

// DYLD_CHAINED_PTR_64
char* resolve(const FixupsHeader* fixups, uint64_t word) {
  if (field(word, 63, 1) == 0) return image + (field(word, 0, 36) - preferred_address) + (field(word, 36, 8) << 56);
  uint32_t import = at<uint32_t>(fixups, fixups->imports)[field(word, 0, 24)];
  const char* name = at<char>(fixups, fixups->names + field(import, 9, 23));
  if (field(import, 0, 8) != 1 || name[0] != '_') refuse("%s is not a C name in the first library", name);
  return static_cast<char*>(address_of_import(name + 1)) + field(word, 24, 8);
}

void apply_chains(const FixupsHeader* fixups, const SegmentStarts* starts) {
  constexpr uint16_t no_chain = 0xffff;
  if (starts->pointer_format != 2 || fixups->import_format != 1) refuse("the fixups have an unknown format");
  for (size_t page = 0; page < starts->page_count; ++page) {
    uint16_t first = *at<uint16_t>(starts->first_on_page, 2 * page);
    if (first == no_chain) continue;
    char* place = image + starts->address + page * starts->page_size + first;
    for (uint64_t step = 1; step != 0; place += 4 * step) {
      uint64_t word = *at<uint64_t>(place, 0);
      *reinterpret_cast<char**>(place) = resolve(fixups, word);
      step = field(word, 51, 12);
    }
  }
}

void apply_fixups(const Table& table) {
  const FixupsHeader* fixups = at<FixupsHeader>(file, table.offset);
  const uint32_t* count_and_offsets = at<uint32_t>(fixups, fixups->starts);
  for (uint32_t segment = 1; segment <= count_and_offsets[0]; ++segment)
    if (uint32_t offset = count_and_offsets[segment])
      apply_chains(fixups, at<SegmentStarts>(count_and_offsets, offset));
}

void protect(const Segment& segment) {
  char* start = image + (segment.address - preferred_address);
  if (mprotect(start, segment.size, segment.protection) != 0) refuse("cannot protect %.16s: %m", segment.name);
}

}  // namespace

bool is_in_program(uint64_t address) { return address - reinterpret_cast<uint64_t>(image) < image_size; }

void refuse(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("macho-run: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  _exit(refusal_status);
}

}  // namespace macho_run

int main(int count, char** words, char** environment) {
  using namespace macho_run;
  if (count < 2) refuse("usage: macho-run PROGRAM [ARGUMENTS]");
  open_file(words[1]);
  map_segments();
  for_each_command<Table>(fixups_command, apply_fixups);
  for_each_segment(protect);

  int (*entry)(int, char**, char**) = nullptr;
  for_each_command<Main>(main_command,
                         [&](const Main& main) { entry = reinterpret_cast<decltype(entry)>(image + main.offset); });
  if (entry == nullptr) refuse("%s has no LC_MAIN", words[1]);
  return entry(count - 1, words + 1, environment);
}
