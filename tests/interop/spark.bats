#!/usr/bin/env bats
# Real Spark: examples/spark-analyze.py with two executor processes, and its optimizer on our statistics.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load ../bats/helpers
load ../bats/analyze

# A paimonctl that logs which executor runs each shard, and dies after the first attempt at shard 2.
make_unreliable_paimonctl() {
    mkdir "$BATS_TEST_TMPDIR/bin"
    cat >"$BATS_TEST_TMPDIR/bin/paimonctl" <<SCRIPT
#!/bin/bash
"$(command -v paimonctl)" "\$@" || exit
[[ \$* == *--shard* ]] || exit 0
echo "\${*: -1} \$PWD" >>"$BATS_TEST_TMPDIR/attempts"
if [[ \$* == *2/4 ]] && mkdir "$BATS_TEST_TMPDIR/has-failed"; then kill -KILL \$\$; fi
SCRIPT
    chmod +x "$BATS_TEST_TMPDIR/bin/paimonctl"
}

@test "shards on Spark's executors, one of them retried, commit the bytes of a single run" {
    local programs single
    programs=$("$PROJECT/scripts/python-env" spark "$BATS_TEST_DIRNAME/spark-requirements.txt")
    use_table orders
    analyze
    single=$(figures)
    use_table orders
    make_unreliable_paimonctl

    # A local cluster keeps its executors' directories in SPARK_HOME, so it gets one of its own.
    export SPARK_HOME=$BATS_TEST_TMPDIR/spark SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.13
    export JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
    mkdir "$SPARK_HOME"
    ln -s "$programs"/../lib/python*/site-packages/pyspark/{bin,jars,python} "$SPARK_HOME"
    cd "$BATS_TEST_TMPDIR"
    PATH=$BATS_TEST_TMPDIR/bin:$programs:$PATH "$SPARK_HOME/bin/spark-submit" \
        --master 'local-cluster[2,1,1024]' --conf spark.ui.enabled=false --conf spark.log.level=WARN \
        --conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 \
        --conf spark.scheduler.minRegisteredResourcesRatio=1 --conf spark.cores.max=2 \
        --conf spark.scheduler.maxRegisteredResourcesWaitingTime=300s \
        "$PROJECT/examples/spark-analyze.py" "$TABLE" --shards 4 -o direct_commit >job 3>&-

    cat attempts
    [ "$(cut -d' ' -f1 attempts | sort | xargs)" = "1/4 2/4 2/4 3/4 4/4" ]
    [ "$(cut -d' ' -f2- attempts | sort -u | wc -l)" = 2 ]
    [ "$(jq -c '[.result.committed, .result.filesRead]' job)" = '[true,0]' ]
    [ "$(figures)" = "$single" ]
}

@test "Spark's optimizer plans every type on our statistics, and its orphan cleaning spares our sketches" {
    local programs warehouse=$BATS_TEST_TMPDIR/warehouse
    programs=$("$PROJECT/scripts/python-env" spark "$BATS_TEST_DIRNAME/spark-requirements.txt")
    PAIMON_SPARK_JAR=$("$PROJECT/scripts/fetch-paimon-spark")
    export PAIMON_SPARK_JAR JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
    mkdir -p "$warehouse/default.db"
    cp -r "$FIXTURES/tables/types-parquet" "$warehouse/default.db/by_java"
    cd "$BATS_TEST_TMPDIR"
    PYTHONPATH=$PROJECT/bench/analyze "$programs/python" "$BATS_TEST_DIRNAME/spark-optimizer.py" "$warehouse" 3>&-
}
