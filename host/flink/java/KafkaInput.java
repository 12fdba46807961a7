package rillgate.flink;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;

/** Flink's Kafka source fetches, and the native library makes each message's record. */
final class KafkaInput implements KafkaRecordDeserializationSchema<byte[]> {
    private static final long serialVersionUID = 1;

    private final Seat seat;
    private transient Set<String> topics;
    private transient Peer peer;

    private KafkaInput(Seat seat) {
        this.seat = seat;
    }

    static Source<byte[], ?, ?> source(Seat seat) {
        Layout.KafkaReading kafka = seat.node().source().kafka();
        KafkaSourceBuilder<byte[]> source = KafkaSource.<byte[]>builder()
                .setTopics(kafka.topics())
                .setStartingOffsets(new Offsets(kafka.start(), kafka.allowsMissing()))
                .setDeserializer(new KafkaInput(seat));
        kafka.properties().forEach(source::setProperty);
        return kafka.end() == null
                ? source.build()
                : new BoundedKafka(source.setBounded(new Offsets(kafka.end(), false)).build());
    }

    @Override
    public void open(DeserializationSchema.InitializationContext context) {
        topics = Set.copyOf(seat.node().source().kafka().topics());
        peer = seat.open("messages");
    }

    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> message, Collector<byte[]> frames) {
        if (!topics.contains(message.topic())) {
            throw new JobFailure("source `" + seat.node().name() + "` no longer names the topic " + message.topic()
                    + ", but Flink reads on what a snapshot lists; rename the source, and submit the job with"
                    + " --allowNonRestoredState");
        }
        Wire request = new Wire("message").text(message.topic()).index(message.partition())
                .number(message.offset()).number(message.timestamp()).bytes(message.key()).bytes(message.value());
        message.headers().forEach(header -> request.text(header.key()).bytes(header.value()));
        frames.collect(Wire.bytes(peer.call(request)));
    }

    @Override
    public TypeInformation<byte[]> getProducedType() {
        return Unpack.FRAMES;
    }

    /** Flink's own starting points would pass over offsets that retention has taken. */
    private record Offsets(String bound, boolean allowsMissing) implements OffsetsInitializer {
        @Override
        public Map<TopicPartition, Long> getPartitionOffsets(
                Collection<TopicPartition> partitions, PartitionOffsetsRetriever kafka) {
            return switch (bound) {
                case "earliest" -> kafka.beginningOffsets(partitions);
                case "latest" -> kafka.endOffsets(partitions);
                case "group" -> {
                    var offsets = new HashMap<>(kafka.beginningOffsets(partitions));
                    offsets.putAll(kafka.committedOffsets(partitions));
                    yield offsets;
                }
                default -> OffsetsInitializer.timestamp(Long.parseLong(bound)).getPartitionOffsets(partitions, kafka);
            };
        }

        @Override
        @SuppressWarnings("deprecation")
        public OffsetResetStrategy getAutoOffsetResetStrategy() {
            return allowsMissing ? OffsetResetStrategy.EARLIEST : OffsetResetStrategy.NONE;
        }
    }
}
