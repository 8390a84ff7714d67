"""Mach-O executables against the rules of the macOS kernel and dyld, and against what ld64.lld makes."""

import hashlib
import re
import struct
import unittest
from collections import namedtuple
from pathlib import Path

from harness import HELLO, ROOT, ScratchTest

PROGRAM = str(ROOT / "tests/object/every_relocation.c0n")
PAGE = 16384
SEGMENT, SYMTAB, DYSYMTAB, DYLIB, DYLINKER, UUID, SIGNATURE, BUILD = 0x19, 0x2, 0xB, 0xC, 0xE, 0x1B, 0x1D, 0x32
MAIN, TRIE, FIXUPS, FUNCTION_STARTS, DATA_IN_CODE = 0x80000028, 0x80000033, 0x80000034, 0x26, 0x29
LIBRARY_STUB = """--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ arm64-macos ]
    symbols: [ {} ]
...
"""
Segment = namedtuple("Segment", "name address size offset file_size most_protection protection count flags sections")
Section = namedtuple("Section", "name segment address size offset alignment relocations count flags")


class MachO:
    def __init__(self, data):
        self.data = data
        self.magic, self.cpu, self.subtype, self.type, count, self.commands_size, self.flags = struct.unpack_from("<7I", data)
        self.commands, offset = [], 32
        for _ in range(count):
            kind, size = struct.unpack_from("<II", data, offset)
            self.commands.append((kind, data[offset : offset + size]))
            offset += size
        self.segments = [self.segment(body) for kind, body in self.commands if kind == SEGMENT]

    @staticmethod
    def segment(body):
        name, *fields = struct.unpack_from("<16s4Q4I", body, 8)
        sections = [Section(*struct.unpack_from("<16s16s2Q5I", body, 72 + 80 * n)) for n in range(fields[6])]
        return Segment(name.rstrip(b"\0").decode(), *fields, sections)

    def only(self, wanted):
        (body,) = [body for kind, body in self.commands if kind == wanted]
        return body

    def fields(self, kind, form):
        return struct.unpack_from(form, self.only(kind), 8)

    def path(self, kind):
        return self.only(kind)[self.fields(kind, "<I")[0] :].rstrip(b"\0").decode()

    def table(self, kind):
        offset, size = self.fields(kind, "<II")
        return self.data[offset : offset + size]

    def code_directory(self):
        signature = self.table(SIGNATURE)
        magic, size, count, slot, offset = struct.unpack_from(">5I", signature)
        assert (magic, count, slot) == (0xFADE0CC0, 1, 0) and size <= len(signature)
        names = "magic size version flags hashes name special count limit hash_size hash_type platform page"
        names += " spare scatter team spare3 limit64 text_offset text_size text_flags"
        return namedtuple("Directory", names)(*struct.unpack_from(">9I4B4I4Q", signature, offset)), signature[offset:]


class Rules:
    """What any executable must satisfy."""

    def test_header(self):
        file = self.file
        self.assertEqual((file.magic, file.cpu, file.subtype, file.type), (0xFEEDFACF, 0x0100000C, 0, 2))
        self.assertEqual(file.flags & 0x200084, 0x200084)  # PIE, two-level names, linked by dyld
        self.assertEqual(sum(len(body) for _, body in file.commands), file.commands_size)
        self.assertEqual([kind for kind, body in file.commands if len(body) % 8], [])

    def test_commands(self):
        file = self.file
        self.assertEqual(file.path(DYLINKER), "/usr/lib/dyld")
        self.assertEqual(file.path(DYLIB), "/usr/lib/libSystem.B.dylib")
        self.assertEqual(file.fields(BUILD, "<3I"), (1, 12 << 16, 12 << 16))
        self.assertNotEqual(file.only(UUID)[8:], bytes(16))
        self.assertEqual([kind for kind, _ in file.commands if kind & 0xFF == 0x22], [])  # dyld info, beside fixups
        entry = file.segments[1].address + file.fields(MAIN, "<Q")[0]
        (home,) = [section for section in file.segments[1].sections if 0 <= entry - section.address < section.size]
        self.assertEqual((home.flags, entry % 4), (0x80000400, 0))  # only instructions

    def test_segments(self):
        zero, text, *data, linkedit = segments = self.file.segments
        self.assertEqual(zero[:7], ("__PAGEZERO", 0, 1 << 32, 0, 0, 0, 0))
        self.assertEqual((text.name, text.offset, text.protection, text.most_protection), ("__TEXT", 0, 5, 5))
        self.assertGreaterEqual(text.sections[0].offset, 32 + self.file.commands_size)
        for segment in data:
            self.assertEqual((segment.protection, segment.flags), (3, 0x10 if segment.name == "__DATA_CONST" else 0))
        self.assertEqual((linkedit.name, linkedit.protection), ("__LINKEDIT", 1))
        self.assertEqual(linkedit.offset + linkedit.file_size, len(self.file.data))
        self.assertEqual(len({segment.name for segment in segments}), len(segments))
        for before, segment in zip(segments, segments[1:]):
            self.assertEqual((segment.address % PAGE, segment.offset % PAGE), (0, 0))
            self.assertEqual(segment.address, before.address + before.size)
            self.assertEqual(segment.offset, before.offset + before.file_size)
            self.assertLessEqual(segment.file_size, segment.size)

    def test_sections_lie_in_their_segments(self):
        for segment in self.file.segments:
            end = segment.address
            for section in segment.sections:
                self.assertGreaterEqual(section.address, end)
                end = section.address + section.size
                self.assertEqual(section.address % (1 << section.alignment), 0)
                if section.flags & 0xFF != 1:  # not zero-filled
                    self.assertEqual(section.offset - segment.offset, section.address - segment.address)
                    self.assertLessEqual(end, segment.address + segment.file_size)
            self.assertLessEqual(end, segment.address + segment.size)

    def test_linkedit(self):
        file = self.file
        symbols, count, names, names_size = file.fields(SYMTAB, "<4I")
        aligned = [file.fields(FIXUPS, "<II"), file.fields(TRIE, "<II"), (symbols, 16 * count)]
        self.assertEqual([offset % 8 for offset, _ in aligned], [0, 0, 0])
        signature = file.fields(SIGNATURE, "<II")
        end = file.segments[-1].offset
        for offset, size in sorted([*aligned, (names, names_size)]) + [signature]:
            self.assertGreaterEqual(offset, end)
            end = offset + size
        self.assertEqual((signature[0] % 16, end), (0, len(file.data)))

        first_local, local, first_defined, defined, first_undefined, undefined = file.fields(DYSYMTAB, "<6I")
        self.assertEqual((first_local, first_defined, first_undefined), (0, local, local + defined))
        types = [file.data[symbols + 16 * n + 4] & 0x0F for n in range(count)]
        self.assertEqual(types, [0x0E] * local + [0x0F] * defined + [0x01] * undefined)

    def test_fixups(self):
        table = self.file.table(FIXUPS)
        version, starts, imports, names, import_count, import_format, names_format = struct.unpack_from("<7I", table)
        self.assertEqual((version, import_format, names_format), (0, 1, 0))
        self.assertLessEqual(imports + 4 * import_count, names)
        self.assertEqual({row & 0x1FF for row in struct.unpack_from(f"<{import_count}I", table, imports)}, {1})
        count, *records = struct.unpack_from(f"<{len(self.file.segments) + 1}I", table, starts)
        self.assertEqual(count, len(self.file.segments))
        base, end, bound = self.file.segments[1].address, self.file.segments[-1].address, set()
        for segment, record in zip(self.file.segments, records):
            for pointer in self.chained_pointers(segment, table[starts + record :]) if record else []:
                if pointer >> 63:
                    bound.add(pointer & 0xFFFFFF)
                else:
                    self.assertIn(pointer & (1 << 51) - 1, range(base, end))
        self.assertEqual(bound, set(range(import_count)))

    def chained_pointers(self, segment, record):
        size, page_size, form, address, _, pages = struct.unpack_from("<IHHQIH", record)
        self.assertEqual((page_size, form, address + (1 << 32), segment.protection), (PAGE, 2, segment.address, 3))
        self.assertGreaterEqual(size, 22 + 2 * pages)
        for page, offset in enumerate(struct.unpack_from(f"<{pages}H", record, 22)):
            step = offset != 0xFFFF
            while step:
                self.assertIn(offset, range(0, PAGE, 8))
                (pointer,) = struct.unpack_from("<Q", self.file.data, segment.offset + page * PAGE + offset)
                yield pointer
                step = pointer >> 51 & 0xFFF
                offset += 4 * step

    def test_signature(self):
        directory, data = self.file.code_directory()
        limit = self.file.fields(SIGNATURE, "<I")[0]
        self.assertEqual((directory.magic, directory.version, directory.flags), (0xFADE0C02, 0x20400, 0x20002))
        self.assertEqual((directory.special, directory.limit), (0, limit))
        self.assertEqual((directory.hash_size, directory.hash_type, directory.page), (32, 2, 12))
        self.assertEqual(directory[-3:], (0, self.file.segments[1].file_size, 1))
        self.assertEqual(data[directory.name :].partition(b"\0")[0], b"program")
        hashes = [hashlib.sha256(self.file.data[:limit][at : at + 4096]).digest() for at in range(0, limit, 4096)]
        self.assertEqual(directory.count, len(hashes))
        self.assertEqual(data[directory.hashes : directory.size], b"".join(hashes))

    def test_llvm_reads_it(self):
        self.assertIn("__mh_execute_header", self.output("llvm-objdump-19", "--macho", "--private-headers", "--exports-trie", "--chained-fixups", "program"))


class BuiltIn(Rules, ScratchTest):
    source = Path(PROGRAM).read_text()

    def setUp(self):
        super().setUp()
        self.write("program.c0n", self.source)
        self.c0n("--target=arm64-macos", "-O0", "program.c0n", "-o", "program")
        self.file = MachO(self.read("program"))


class BuiltInWithoutData(BuiltIn):
    source = HELLO


class BuiltInWithManyPointers(BuiltIn):
    """The records of these functions fill more than a page."""

    source = "".join(f"fn f{n}() -> int {{ return {n}; }}\n" for n in range(2100))
    source += "fn main() -> int { let all = alloc_array(fn() -> int, 2100);\n"
    source += "".join(f"all[{n}] = f{n};\n" for n in range(2100)) + "return all[5](); }\n"


class Lld(Rules, ScratchTest):
    """ld64.lld's output must pass the same rules, which checks the rules too."""

    def setUp(self):
        super().setUp()
        self.c0n("--target=arm64-macos", PROGRAM, "-o", "ours")
        self.c0n("--target=arm64-macos", "--emit=obj", PROGRAM, "-o", "program.o")
        self.c0n("--target=arm64-macos", "--emit=runtime")
        names = re.sub("#.*", "", (ROOT / "object/macho/libsystem.txt").read_text()).split()
        self.write("libSystem.tbd", LIBRARY_STUB.format(", ".join(f"_{name}" for name in names)))
        flags = "-arch arm64 -platform_version macos 12.0 12.0 -fixup_chains -o program".split()
        self.output("ld64.lld-19", *flags, "program.o", "c0n-runtime.o", "libSystem.tbd")
        self.file, self.ours = MachO(self.read("program")), MachO(self.read("ours"))

    def test_ours_has_the_same_header_and_commands(self):
        def kinds(file):  # but for two optional tables, which only tools read
            return [kind for kind, _ in file.commands if kind not in (SEGMENT, FUNCTION_STARTS, DATA_IN_CODE)]

        self.assertEqual(self.ours.flags, self.file.flags)
        self.assertEqual(kinds(self.ours), kinds(self.file))
        self.assertEqual(self.ours.only(DYLINKER), self.file.only(DYLINKER))
        self.assertEqual(self.ours.only(DYLIB), self.file.only(DYLIB))
        self.assertEqual([s.protection for s in self.ours.segments], [s.protection for s in self.file.segments])

    def test_ours_imports_no_more(self):
        ours, theirs = (set(self.output("llvm-nm", "-u", file).split()) for file in ("ours", "program"))
        self.assertIn("_cbrt", ours)
        self.assertLessEqual(ours, theirs)


if __name__ == "__main__":
    unittest.main()
