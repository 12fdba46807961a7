package rillgate.flink;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.common.serialization.Encoder;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.functions.sink.filesystem.BucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.RollingPolicy;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.SimpleVersionedStringSerializer;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.DefaultRollingPolicy;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;

/** Flink's file sink stores and commits the files. The native library encodes those that are more than lines. */
final class FileOutput {
    private FileOutput() {}

    static Sink<Row> sink(Seat seat) {
        Layout.FileWriting files = seat.node().sink().files();
        Path folder = new Path(files.uri());
        var names = OutputFileConfig.builder().withPartSuffix("." + files.extension()).build();
        if (files.encoded()) {
            BulkWriter.Factory<Row> drafts = file -> new Draft(seat.open("draft"), file);
            return FileSink.forBulkFormat(folder, drafts)
                    .withBucketAssigner(new Partitions())
                    .withOutputFileConfig(names)
                    .build();
        }
        Encoder<Row> lines = (row, file) -> file.write(row.value());
        return FileSink.forRowFormat(folder, lines)
                .withBucketAssigner(new Partitions())
                .withOutputFileConfig(names)
                .withRollingPolicy(rolling(files.roll()))
                .withBucketCheckInterval(Duration.ofSeconds(1).toMillis())
                .build();
    }

    private static RollingPolicy<Row, String> rolling(Layout.Roll roll) {
        if (roll == null) {
            return OnCheckpointRollingPolicy.build();
        }
        Duration age = Duration.ofMillis(roll.ms());
        return DefaultRollingPolicy.builder()
                .withMaxPartSize(new MemorySize(roll.bytes()))
                .withRolloverInterval(age)
                .withInactivityInterval(age)
                .build();
    }

    private record Partitions() implements BucketAssigner<Row, String> {
        @Override
        public String getBucketId(Row row, BucketAssigner.Context context) {
            return row.key().isEmpty()
                    ? ""
                    : new String(row.key().getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8);
        }

        @Override
        public SimpleVersionedSerializer<String> getSerializer() {
            return SimpleVersionedStringSerializer.INSTANCE;
        }
    }

    private record Draft(Peer peer, FSDataOutputStream file) implements BulkWriter<Row> {
        @Override
        public void addElement(Row row) {
            peer.call(new Wire("push").bytes(row.value()));
        }

        @Override
        public void flush() {}

        @Override
        public void finish() throws IOException {
            try (peer) {
                for (byte[] part; (part = Wire.bytes(peer.call(new Wire("take")))).length > 0; ) {
                    file.write(part);
                }
            }
        }
    }
}
