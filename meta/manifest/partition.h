/* A partition's values, and the directory that Java Paimon names after them. */
#pragma once

#include "meta/table/schema.h"
#include "meta/types/row.h"

/* How far the directory follows from the values. */
typedef enum {
    META_SPELLING_CERTAIN,
    META_SPELLING_LIKELY,  /* it depends on options, which the writer may have had otherwise */
    META_SPELLING_UNKNOWN, /* it depends on the writer's time zone or Java version, or on an address */
} MetaSpelling;

#define META_DEFAULT_PARTITION "__DEFAULT_PARTITION__"
/* How a directory's value starts where Java has printed the address of a byte array. */
#define META_ADDRESS_PREFIX "%5BB@"

/* The options that shape a directory's name. */
typedef struct {
    gboolean legacy;
    const char *default_name;
} MetaNaming;

/* It borrows from the schema. */
MetaNaming meta_naming_of(const MetaSchema *schema);

typedef struct {
    MetaSlice row;     /* as stored: partitions are the same if these bytes are */
    MetaValue *values; /* one for each partition key */
    MetaSlice json;    /* an object of the values by name */
    char *directory;   /* "" or ending in "/"; it includes data-file.path-directory */
    MetaSpelling spelling;
} MetaPartition;

MetaPartition *meta_partition_new(const MetaSchema *schema, MetaSlice row, GError **error);
void meta_partition_free(MetaPartition *partition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaPartition, meta_partition_free)

/* What `partition->directory` would be under other options. */
char *meta_partition_directory(const MetaSchema *schema, const MetaPartition *partition, MetaNaming naming);
/* One level of it, "key=value", in UTC. It need not be UTF-8. Raises `*spelling`, unless that is NULL. */
char *meta_partition_level(const MetaField *key, const MetaValue *value, MetaNaming naming,
                           MetaSpelling *spelling);
/* A key or a value as it stands in a level. */
char *meta_partition_escape(const char *text);

/* By value, key by key. */
int meta_partition_compare(const MetaSchema *schema, const MetaPartition *a, const MetaPartition *b);

/* The directory that holds the partitions: "" or ending in "/". */
char *meta_data_directory(const MetaSchema *schema, GError **error);
