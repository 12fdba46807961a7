import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.SimpleStreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/**
 * The Flink baseline. It takes WORKLOAD BACKEND SCRATCH_DIR and then INPUT_DIR OUT_DIR, or SECONDS
 * for a backpressure workload. It leaves its figures in SCRATCH_DIR/report.json.
 */
public final class Peer {
    private static final int PARALLELISM = 2;

    /** The fields some workload reads; the parser skips the others without decoding them. */
    public static final class Bid {
        public long auction, bidder, price, ts;

        /** The parser's next bid, or null at its end. */
        static Bid read(JsonParser json) throws IOException {
            if (json.nextToken() == null) return null;
            Bid bid = new Bid();
            for (String field; (field = json.nextFieldName()) != null; ) {
                json.nextToken();
                switch (field) {
                    case "auction" -> bid.auction = json.getLongValue();
                    case "bidder" -> bid.bidder = json.getLongValue();
                    case "price" -> bid.price = json.getLongValue();
                    case "ts" -> bid.ts = json.getLongValue();
                    default -> json.skipChildren();
                }
            }
            return bid;
        }
    }

    /** A count and the sum or maximum of the price. */
    public static final class Tally {
        public long count, price;
    }

    /** One streaming parser per file, straight over its bytes: no String per line. */
    static final class BidFormat extends SimpleStreamFormat<Bid> {
        @Override
        public Reader<Bid> createReader(Configuration config, FSDataInputStream in) throws IOException {
            JsonParser json = new JsonFactory().createParser(in);
            return new Reader<>() {
                @Override
                public Bid read() throws IOException {
                    return Bid.read(json);
                }

                @Override
                public void close() throws IOException {
                    json.close();
                }
            };
        }

        @Override
        public TypeInformation<Bid> getProducedType() {
            return Types.POJO(Bid.class);
        }
    }

    static final class Running extends RichFlatMapFunction<Bid, String> {
        private transient ValueState<Tally> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("tally", Tally.class));
        }

        @Override
        public void flatMap(Bid bid, Collector<String> out) throws IOException {
            Tally t = state.value();
            if (t == null) t = new Tally();
            t.count++;
            t.price += bid.price;
            state.update(t);
            if (t.count % 10 == 0) {
                out.collect("{\"bidder\":" + bid.bidder + ",\"count\":" + t.count + ",\"sum\":" + t.price + "}\n");
            }
        }
    }

    static final class CountAndMax implements AggregateFunction<Bid, Tally, Tally> {
        @Override
        public Tally createAccumulator() {
            Tally t = new Tally();
            t.price = Long.MIN_VALUE;
            return t;
        }

        @Override
        public Tally add(Bid bid, Tally t) {
            t.count++;
            t.price = Math.max(t.price, bid.price);
            return t;
        }

        @Override
        public Tally merge(Tally a, Tally b) {
            a.count += b.count;
            a.price = Math.max(a.price, b.price);
            return a;
        }

        @Override
        public Tally getResult(Tally t) {
            return t;
        }
    }

    static final class Count implements AggregateFunction<Bid, Long, Long> {
        @Override public Long createAccumulator() { return 0L; }
        @Override public Long add(Bid bid, Long n) { return n + 1; }
        @Override public Long merge(Long a, Long b) { return a + b; }
        @Override public Long getResult(Long n) { return n; }
    }

    static final class HopRow implements WindowFunction<Tally, String, Long, TimeWindow> {
        @Override
        public void apply(Long auction, TimeWindow w, Iterable<Tally> result, Collector<String> out) {
            Tally t = result.iterator().next();
            out.collect("{\"auction\":" + auction + ",\"window_start\":" + w.getStart() + ",\"window_end\":"
                    + w.getEnd() + ",\"count\":" + t.count + ",\"max_price\":" + t.price + "}\n");
        }
    }

    static final class SessionRow implements WindowFunction<Long, String, Long, TimeWindow> {
        @Override
        public void apply(Long bidder, TimeWindow w, Iterable<Long> result, Collector<String> out) {
            out.collect("{\"bidder\":" + bidder + ",\"window_start\":" + w.getStart() + ",\"window_end\":"
                    + w.getEnd() + ",\"count\":" + result.iterator().next() + "}\n");
        }
    }

    static DataStream<Bid> raiseTenTimes(DataStream<Bid> bids) {
        for (int link = 0; link < 10; link++) {
            bids = bids.map(bid -> {
                bid.price++;
                return bid;
            });
        }
        return bids;
    }

    static void fileJob(StreamExecutionEnvironment env, String workload, String input, String output) {
        WatermarkStrategy<Bid> watermarks = workload.equals("hop") || workload.equals("session")
                ? WatermarkStrategy.<Bid>forBoundedOutOfOrderness(Duration.ofSeconds(2))
                        .withTimestampAssigner((bid, previous) -> bid.ts)
                : WatermarkStrategy.noWatermarks();
        DataStream<Bid> bids = env.fromSource(
                FileSource.forRecordStreamFormat(new BidFormat(), new Path(input)).build(), watermarks, "bids");
        DataStream<String> lines = switch (workload) {
            case "filter" -> bids.filter(bid -> bid.auction % 123 == 0)
                    .map(bid -> "{\"auction\":" + bid.auction + ",\"price\":" + bid.price + "}\n");
            case "chain" -> raiseTenTimes(bids)
                    .map(bid -> "{\"bidder\":" + bid.bidder + ",\"price\":" + bid.price + "}\n");
            case "running" -> bids.keyBy(bid -> bid.bidder).flatMap(new Running());
            case "hop" -> bids.keyBy(bid -> bid.auction)
                    .window(SlidingEventTimeWindows.of(Duration.ofSeconds(10), Duration.ofSeconds(2)))
                    .aggregate(new CountAndMax(), new HopRow());
            case "session" -> bids.keyBy(bid -> bid.bidder)
                    .window(EventTimeSessionWindows.withGap(Duration.ofSeconds(10)))
                    .aggregate(new Count(), new SessionRow());
            default -> throw new IllegalArgumentException("unknown workload " + workload);
        };
        lines.sinkTo(FileSink.forRowFormat(new Path(output),
                        (String line, OutputStream out) -> out.write(line.getBytes(StandardCharsets.UTF_8)))
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .withRollingPolicy(OnCheckpointRollingPolicy.build())
                .withOutputFileConfig(OutputFileConfig.builder().withPartSuffix(".jsonl").build())
                .build());
    }

    static void backpressureJob(StreamExecutionEnvironment env) {
        var source = new DataGeneratorSource<>(i -> {
            Bid bid = new Bid();
            bid.bidder = i % 1_000_000;
            return bid;
        }, Long.MAX_VALUE, Types.POJO(Bid.class));
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "generator")
                .keyBy(bid -> bid.bidder)
                .map(bid -> {
                    long start = System.nanoTime();
                    while (System.nanoTime() - start < 200_000) Thread.onSpinWait();
                    return bid;
                })
                .sinkTo(new DiscardingSink<>());
    }

    static Configuration configure(String workload, String backend, String scratch) {
        Configuration config = Configuration.fromMap(Map.ofEntries(
                Map.entry("jobmanager.rpc.address", "127.0.0.1"),
                Map.entry("jobmanager.bind-host", "127.0.0.1"),
                Map.entry("taskmanager.host", "127.0.0.1"),
                Map.entry("taskmanager.bind-host", "127.0.0.1"),
                Map.entry("rest.address", "127.0.0.1"),
                Map.entry("rest.bind-address", "127.0.0.1"),
                Map.entry("rest.bind-port", "0"),
                Map.entry("io.tmp.dirs", scratch),
                Map.entry("parallelism.default", String.valueOf(PARALLELISM)),
                Map.entry("execution.runtime-mode", "STREAMING"),
                Map.entry("restart-strategy.type", "none"),
                Map.entry("pipeline.object-reuse", "true"),
                Map.entry("pipeline.generic-types", "false"), // Fail rather than fall back to Kryo.
                Map.entry("state.backend.type", backend),
                // RocksDB's cache and memtables. The mini cluster's default, 128 MB, would starve it.
                Map.entry("taskmanager.memory.managed.size", "2g"),
                Map.entry("execution.checkpointing.mode", "EXACTLY_ONCE"),
                Map.entry("execution.checkpointing.interval", workload.startsWith("backpressure") ? "1s" : "5s"),
                Map.entry("execution.checkpointing.dir", "file://" + scratch + "/checkpoints"),
                Map.entry("execution.checkpointing.incremental", String.valueOf(backend.equals("rocksdb"))),
                Map.entry("execution.checkpointing.unaligned.enabled", String.valueOf(workload.endsWith("-unaligned"))),
                Map.entry("taskmanager.network.memory.buffer-debloat.enabled", String.valueOf(workload.endsWith("-debloat"))),
                Map.entry("web.checkpoints.history", "10000")));
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("flink.")) config.setString(name.substring("flink.".length()), System.getProperty(name));
        }
        return config;
    }

    /** The job's completed checkpoints, as a JSON array. */
    static String checkpoints(MiniCluster cluster, JobID job) throws Exception {
        return cluster.getArchivedExecutionGraph(job).get()
                .getCheckpointStatsSnapshot().getHistory().getCheckpoints().stream()
                .filter(c -> c.getStatus().isCompleted())
                .map(c -> "{\"duration_ms\":" + c.getEndToEndDuration()
                        + ",\"in_flight_bytes\":" + c.getPersistedData() + "}")
                .collect(Collectors.joining(",", "[", "]"));
    }

    static MiniCluster cluster(Configuration config) {
        return new MiniCluster(new MiniClusterConfiguration.Builder().setConfiguration(config)
                .setNumSlotsPerTaskManager(config.get(CoreOptions.DEFAULT_PARALLELISM)).build());
    }

    /** Runs a job to its end, or cancels it after `limit` unless that is null. */
    static void run(StreamExecutionEnvironment env, Configuration config, String scratch, Duration limit)
            throws Exception {
        try (var cluster = cluster(config)) {
            cluster.start();
            JobID job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
            if (limit != null) {
                Thread.sleep(limit.toMillis());
                cluster.cancelJob(job).get();
            }
            var result = cluster.requestJobResult(job).get();
            if (limit == null) result.toJobExecutionResult(Peer.class.getClassLoader()); // Throws if it failed.
            Files.writeString(Paths.get(scratch, "report.json"),
                    "{\"net_ms\":" + result.getNetRuntime() + ",\"checkpoints\":" + checkpoints(cluster, job) + "}");
        }
    }

    public static void main(String[] args) throws Exception {
        String workload = args[0];
        boolean endless = workload.startsWith("backpressure");
        Configuration config = configure(workload, args[1], args[2]);
        var env = new StreamExecutionEnvironment(config);
        if (endless) backpressureJob(env);
        else fileJob(env, workload, args[3], args[4]);
        run(env, config, args[2], endless ? Duration.ofSeconds(Long.parseLong(args[3])) : null);
    }
}
