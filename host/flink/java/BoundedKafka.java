package rillgate.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A Kafka source with an end. After a restore, Flink's own never tells its readers that no more splits will come. */
record BoundedKafka(KafkaSource<byte[]> kafka) implements Source<byte[], KafkaPartitionSplit, KafkaSourceEnumState> {
    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<byte[], KafkaPartitionSplit> createReader(SourceReaderContext context) throws Exception {
        return kafka.createReader(context);
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> createEnumerator(
            SplitEnumeratorContext<KafkaPartitionSplit> context) {
        return kafka.createEnumerator(context);
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
            SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState stored) throws IOException {
        return stored.initialDiscoveryFinished()
                ? new Remainder(context, stored)
                : kafka.restoreEnumerator(context, stored);
    }

    @Override
    public SimpleVersionedSerializer<KafkaPartitionSplit> getSplitSerializer() {
        return kafka.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<KafkaSourceEnumState> getEnumeratorCheckpointSerializer() {
        return kafka.getEnumeratorCheckpointSerializer();
    }

    /** Deals out the splits that no reader had, and looks for no others. */
    private static final class Remainder implements SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> {
        private final SplitEnumeratorContext<KafkaPartitionSplit> context;
        private final List<KafkaPartitionSplit> assigned;
        private final List<KafkaPartitionSplit> waiting;

        Remainder(SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState stored) {
            this.context = context;
            assigned = new ArrayList<>(stored.assignedSplits());
            waiting = new ArrayList<>(stored.unassignedSplits());
        }

        @Override
        public void addReader(int subtask) {
            if (!waiting.isEmpty()) {
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, List.copyOf(waiting))));
                assigned.addAll(waiting);
                waiting.clear();
            }
            context.signalNoMoreSplits(subtask);
        }

        /** The subtask that has lost them comes back as a new reader. */
        @Override
        public void addSplitsBack(List<KafkaPartitionSplit> splits, int subtask) {
            assigned.removeAll(splits);
            waiting.addAll(splits);
        }

        @Override
        public KafkaSourceEnumState snapshotState(long checkpoint) {
            return new KafkaSourceEnumState(assigned, waiting, true);
        }

        @Override
        public void handleSplitRequest(int subtask, String host) {}

        @Override
        public void start() {}

        @Override
        public void close() {}
    }
}
