import java.io.IOException;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * The Flink baseline from topic to topic, exactly-once. It takes WORKLOAD BACKEND SCRATCH_DIR BROKERS
 * INPUT_TOPIC OUTPUT_TOPIC, and reports as {@link Peer} does.
 */
public final class KafkaPeer {
    static final class Bids extends AbstractDeserializationSchema<Peer.Bid> {
        private static final JsonFactory JSON = new JsonFactory();

        @Override
        public Peer.Bid deserialize(byte[] message) throws IOException {
            try (JsonParser json = JSON.createParser(message)) {
                return Peer.Bid.read(json);
            }
        }
    }

    static final class Bytes extends AbstractDeserializationSchema<byte[]> implements SerializationSchema<byte[]> {
        @Override
        public byte[] serialize(byte[] message) {
            return message;
        }

        @Override
        public byte[] deserialize(byte[] message) {
            return message;
        }
    }

    static <T> DataStream<T> read(
            StreamExecutionEnvironment env, String brokers, String topic, DeserializationSchema<T> format) {
        var source = KafkaSource.<T>builder()
                .setBootstrapServers(brokers)
                .setTopics(topic)
                .setStartingOffsets(OffsetsInitializer.earliest())
                .setBounded(OffsetsInitializer.latest())
                .setValueOnlyDeserializer(format)
                .setProperty("isolation.level", "read_committed")
                .setProperty("max.poll.records", "5000")
                .setProperty("receive.buffer.bytes", "-1")
                .build();
        return env.fromSource(source, WatermarkStrategy.noWatermarks(), "bids");
    }

    static <T> KafkaSink<T> sink(String brokers, String topic, SerializationSchema<T> format) {
        return KafkaSink.<T>builder()
                .setBootstrapServers(brokers)
                .setRecordSerializer(KafkaRecordSerializationSchema.builder()
                        .setTopic(topic).setValueSerializationSchema(format).build())
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(topic)
                .setProperty("transaction.timeout.ms", "900000") // The most that a broker allows by default.
                .setProperty("batch.size", "262144")
                .setProperty("send.buffer.bytes", "-1")
                .build();
    }

    public static void main(String[] args) throws Exception {
        String workload = args[0], brokers = args[3], input = args[4], output = args[5];
        Configuration config = Peer.configure(workload, args[1], args[2]);
        var env = new StreamExecutionEnvironment(config);
        switch (workload) {
            case "running" -> read(env, brokers, input, new Bids())
                    .keyBy(bid -> bid.bidder)
                    .flatMap(new Peer.Running())
                    .sinkTo(sink(brokers, output, new SimpleStringSchema()));
            case "copy" -> read(env, brokers, input, new Bytes()).sinkTo(sink(brokers, output, new Bytes()));
            default -> throw new IllegalArgumentException("unknown workload " + workload);
        }
        Peer.run(env, config, args[2], null);
    }
}
