/* Hadoop's configuration, from the files that Java Paimon reads it from. */
#pragma once

#include "meta/storage/context.h"

/* core-site.xml and hdfs-site.xml, under the context's "hadoop." options. It lasts as long as the context. */
MetaProperties *meta_hadoop_conf(MetaStorageContext *context, GError **error);

/* Adds the properties of a file, which need not exist, and of the local files that it has in xi:include. */
gboolean meta_hadoop_conf_read(MetaProperties *conf, const char *directory, const char *name, GError **error);
/* The same for a file's text, without what it includes. FALSE if it is not well-formed. */
gboolean meta_hadoop_conf_parse(MetaProperties *conf, MetaSlice text);

/* A new string, with each ${key} and ${env.NAME} in it replaced; NULL if the key is not set. */
char *meta_hadoop_conf_get(MetaProperties *conf, const char *key);
