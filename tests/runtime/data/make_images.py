#!/usr/bin/env python3
"""Write the 2 by 2 PNG files that images.c0 reads, one for each way of storing pixels."""
import struct
import zlib
from pathlib import Path


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write(name: str, depth: int, colour: int, rows: list[str], extra: bytes = b"", interlaced: bool = False) -> None:
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 2, 2, depth, colour, 0, 0, interlaced))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes.fromhex(row) for row in rows)))
    Path(__file__).with_name(name).write_bytes(b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND", b""))


write("grey.png", 8, 0, ["00 40", "80 ff"])
write("palette.png", 1, 3, ["40", "80"], chunk(b"PLTE", bytes.fromhex("ff0000 0000ff")) + chunk(b"tRNS", b"\x80"))
write("sixteen_bits.png", 16, 2, ["110022003300 440055006600", "770088009900 aa00bb00cc00"])
write("interlaced.png", 8, 6, ["01020304", "05060708", "090a0b0c 0d0e0f10"], interlaced=True)
