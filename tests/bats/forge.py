#!/usr/bin/env python3
"""usage: forge.py FILE EXPRESSION

Replaces FILE with the bytes that the Python EXPRESSION gives. In it, `old` is what the file held.
"""

import bz2
import io
import json
import lzma
import random
import sys
import zlib
from pathlib import Path

import cramjam
import fastavro

MIB = 1 << 20
SYNC = bytes(16)


def long(value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", value)
    return out.getvalue()


def sized(content):
    return long(len(content)) + content


def schema(*extra_types):
    """That of the old file, with fields of these types in front."""
    parsed = json.loads(fastavro.reader(io.BytesIO(old)).metadata["avro.schema"])
    parsed["fields"][:0] = [{"name": f"extra{i}", "type": extra} for i, extra in enumerate(extra_types)]
    return json.dumps(parsed)


def header(schema_text, codec="null"):
    pairs = ["avro.schema", schema_text, "avro.codec", codec]
    return b"Obj\x01" + long(2) + b"".join(sized(text.encode()) for text in pairs) + long(0) + SYNC


def block(content, count=1):
    return long(count) + sized(content) + SYNC


def respelled(*pairs):
    """The old file, with the first of each two texts in its schema replaced by the second."""
    reader = fastavro.block_reader(io.BytesIO(old))
    text = reader.metadata["avro.schema"]
    for before, after in zip(pairs[::2], pairs[1::2], strict=True):
        assert before in text, text
        text = text.replace(before, after)
    return header(text) + b"".join(block(each.bytes_.getvalue(), each.num_records) for each in reader)


def array(items, depth=1):
    return items if depth == 0 else {"type": "array", "items": array(items, depth - 1)}


def doubling(depth):
    """A record whose text grows with `depth`, and whose values grow with 2 ** depth."""
    if depth == 0:
        return {"type": "record", "name": "r0", "fields": [{"name": "a", "type": "int"}]}
    fields = [{"name": "a", "type": doubling(depth - 1)}, {"name": "b", "type": f"r{depth - 1}"}]
    return {"type": "record", "name": f"r{depth}", "fields": fields}


def bomb(codec, size):
    compress = {
        "zstandard": lambda plain: bytes(cramjam.zstd.compress(plain, 1)),
        "deflate": lambda plain: zlib.compress(plain, 1, -zlib.MAX_WBITS),
        "xz": lambda plain: lzma.compress(plain, preset=0),
        "bzip2": lambda plain: bz2.compress(plain, 1),
        "snappy": lambda plain: bytes(cramjam.snappy.compress_raw(plain)) + zlib.crc32(plain).to_bytes(4),
    }[codec]
    return header(schema(), codec) + block(compress(bytes(size)))


def flood(count):
    """The old file's first block, over and over, until there are `count` records."""
    first = next(fastavro.block_reader(io.BytesIO(old)))
    many = block(bytes(cramjam.zstd.compress(first.bytes_.getvalue() * 10000)), first.num_records * 10000)
    return header(schema(), "zstandard") + many * (count // first.num_records // 10000)


def mutated(seed):
    """The old file with a few bytes changed, its magic number aside."""
    chance, content = random.Random(seed), bytearray(old)
    for _ in range(chance.choice([1, 2, 4])):
        content[chance.randrange(4, len(content))] = chance.choice([0, 127, 128, 255, chance.randrange(256)])
    return content


path = Path(sys.argv[1])
old = path.read_bytes()
path.write_bytes(eval(sys.argv[2]))
