import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * The Flink baseline over made-up records, which prints a sample of its results. It takes WORKLOAD
 * BACKEND SCRATCH_DIR, and then KEYS SCALES for `spill` or TIMERS for `timers`. The operators `draw`,
 * `ledger` and `alarm` explain the arithmetic.
 */
public final class GeneratedPeer {
    private static final long SHUFFLE = 2_654_435_761L;
    private static final long SAMPLE = 997;
    /** The numbers in each of the two splits of `spill`, which no run gets through. */
    private static final long SPLIT_LENGTH = 1L << 40;

    public static final class Drawn {
        public long id, key;
    }

    record Draw(long keys, long scales) implements MapFunction<Long, Drawn> {
        @Override
        public Drawn map(Long number) {
            // Flink's splits are ranges, where Rillgate's take the ids in turn.
            long id = number % SPLIT_LENGTH * 2 + number / SPLIT_LENGTH;
            long random = Integer.toUnsignedLong(mix((int) id));
            long among = Math.max(keys >> (random % scales), 1);
            Drawn drawn = new Drawn();
            drawn.id = id;
            drawn.key = (id < keys ? id : random / scales % among) * SHUFFLE % keys;
            return drawn;
        }

        private static int mix(int bits) {
            bits = (bits ^ bits >>> 16) * 0x21f0aaad;
            bits = (bits ^ bits >>> 15) * 0x735a2d97;
            return bits ^ bits >>> 15;
        }
    }

    /** An account is plain bytes, which is what Flink serializes fastest. */
    static final class Ledger extends RichFlatMapFunction<Drawn, String> {
        private static final int BYTES = 256, COUNT = 0, SUM = BYTES - Long.BYTES;

        private transient ValueState<byte[]> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("account", byte[].class));
        }

        @Override
        public void flatMap(Drawn drawn, Collector<String> out) throws IOException {
            byte[] stored = state.value();
            ByteBuffer account = stored == null ? newAccount(drawn.key) : ByteBuffer.wrap(stored);
            long count = account.getLong(COUNT) + 1, sum = account.getLong(SUM) + drawn.id;
            state.update(account.putLong(COUNT, count).putLong(SUM, sum).array());
            if (drawn.key % SAMPLE == 1) {
                out.collect("{\"id\":" + drawn.id + ",\"key\":" + drawn.key + ",\"count\":" + count
                        + ",\"sum\":" + sum + "}");
            }
        }

        private static ByteBuffer newAccount(long key) {
            byte[] noise = new byte[BYTES];
            new SplittableRandom(key).nextBytes(noise);
            return ByteBuffer.wrap(noise).putLong(COUNT, 0).putLong(SUM, 0);
        }
    }

    static final class Alarm extends KeyedProcessFunction<Long, Long, String> {
        private final long timers;

        Alarm(long timers) {
            this.timers = timers;
        }

        @Override
        public void processElement(Long id, Context context, Collector<String> out) {
            context.timerService().registerEventTimeTimer(1 + id * SHUFFLE % timers);
            report(id, 0, out);
        }

        @Override
        public void onTimer(long due, OnTimerContext context, Collector<String> out) {
            report(context.getCurrentKey(), due, out);
        }

        private static void report(long id, long due, Collector<String> out) {
            if (id % SAMPLE == 0) out.collect("{\"id\":" + id + ",\"due\":" + due + "}");
        }
    }

    static DataStream<Long> numbers(StreamExecutionEnvironment env, long count) {
        return env.fromSource(new NumberSequenceSource(0, count - 1), WatermarkStrategy.noWatermarks(), "numbers");
    }

    /** Flink's own printing sink would put the subtask's number before each line. */
    static void print(DataStream<String> lines) {
        lines.map(line -> {
            System.out.println(line);
            return line;
        }).sinkTo(new DiscardingSink<>());
    }

    /** Stops with a savepoint, as cancelling would drop records and leave gaps in the output. */
    static void runUntilInputCloses(StreamExecutionEnvironment env, Configuration config, String scratch)
            throws Exception {
        try (var cluster = Peer.cluster(config)) {
            cluster.start();
            JobID job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
            cluster.requestJobResult(job).thenAccept(result -> result.getSerializedThrowable().ifPresent(failure -> {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }));
            System.in.transferTo(OutputStream.nullOutputStream());
            cluster.stopWithSavepoint(job, "file://" + scratch + "/savepoint", false, SavepointFormatType.NATIVE).get();
        }
    }

    public static void main(String[] args) throws Exception {
        String workload = args[0], scratch = args[2];
        long size = Long.parseLong(args[3]);
        Configuration config = Peer.configure(workload, args[1], scratch);
        var env = new StreamExecutionEnvironment(config);
        switch (workload) {
            case "spill" -> {
                print(numbers(env, 2 * SPLIT_LENGTH).map(new Draw(size, Long.parseLong(args[4])))
                        .keyBy(drawn -> drawn.key).flatMap(new Ledger()));
                runUntilInputCloses(env, config, scratch);
            }
            case "timers" -> {
                print(numbers(env, size).keyBy(id -> id, Types.LONG).process(new Alarm(size)));
                Peer.run(env, config, scratch, null);
            }
            default -> throw new IllegalArgumentException("unknown workload " + workload);
        }
    }
}
