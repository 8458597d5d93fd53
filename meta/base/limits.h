/* What is refused unread, so that a damaged length cannot exhaust memory. See docs/reference/limits.md. */
#pragma once

#include <glib.h>

#define META_MIB ((gsize)1 << 20)

/* A snapshot, tag, schema, consumer or statistics file, or a sidecar's footer. */
#define META_MAX_JSON_SIZE (64 * META_MIB)
/* Values in one JSON document: each costs about a hundred bytes once parsed. */
#define META_MAX_JSON_VALUES 2000000
#define META_MAX_JSON_DEPTH 200

#define META_MAX_AVRO_HEADER_SIZE (4 * META_MIB)
#define META_MAX_AVRO_DEPTH 64
/* One Avro block, stored or inflated. Java ends a block at 64 kB, or after one larger record. */
#define META_MAX_AVRO_BLOCK_SIZE (128 * META_MIB)
/* Items in one array of a manifest record. */
#define META_MAX_ARRAY_LENGTH (16 << 20)
/* A manifest that has to be held whole: on an object store, or once converted from ORC or Parquet. */
#define META_MAX_MANIFEST_SIZE (1024 * META_MIB)
/* What the process that converts one may use. */
#define META_MAX_CONVERTER_MEMORY (2048 * META_MIB)
#define META_MAX_CONVERTER_SECONDS 60

/* The list of a data file's indexes, and one of them. */
#define META_MAX_FILE_INDEX_LIST_SIZE (4 * META_MIB)
#define META_MAX_FILE_INDEX_SIZE (256 * META_MIB)
