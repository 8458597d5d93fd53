/* Parsing a writer's schema with avro-c. */
#pragma once

#include "meta/base/json.h"

#include <avro/schema.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(avro_schema_t, avro_schema_decref, NULL)

/* Safe on any thread, unlike avro-c's own call. Types lose their names; fields have meta_avro_name()'s. */
avro_schema_t meta_avro_schema_parse(const char *text, GError **error);

/* For what avro-c forgets. With meta_json_get() it is the same schema, even where a key is repeated. */
cJSON *meta_avro_schema_json(const char *text, GError **error);

/* pypaimon writes and Java reads any name, and avro-c only ASCII identifiers. No two names give the same. */
char *meta_avro_name(const char *name);

/* Of a union of null and one other type, in JSON, the other type. Any other type is returned as it is. */
const cJSON *meta_avro_without_null(const cJSON *type);
