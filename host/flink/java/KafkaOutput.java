package rillgate.flink;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaSinkBuilder;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Reads an entry as `Destination::Kafka` describes it, for Flink's Kafka sink to send. */
record KafkaOutput(String topic) implements KafkaRecordSerializationSchema<Row> {
    static Sink<Row> sink(Layout.Node node) {
        Layout.KafkaWriting kafka = node.sink().kafka();
        KafkaSinkBuilder<Row> sink = KafkaSink.<Row>builder()
                .setDeliveryGuarantee(
                        kafka.atLeastOnce() ? DeliveryGuarantee.AT_LEAST_ONCE : DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(kafka.transactionalPrefix())
                .setRecordSerializer(new KafkaOutput(kafka.topic()));
        kafka.properties().forEach(sink::setProperty);
        return sink.build();
    }

    @Override
    public ProducerRecord<byte[], byte[]> serialize(Row row, KafkaSinkContext context, Long timestamp) {
        ByteBuffer entry = ByteBuffer.wrap(row.value()).order(ByteOrder.LITTLE_ENDIAN);
        var message = new ProducerRecord<>(topic, next(entry), next(entry));
        while (entry.hasRemaining()) {
            message.headers().add(Wire.text(entry), next(entry));
        }
        return message;
    }

    private static byte[] next(ByteBuffer entry) {
        return entry.mark().getInt() < 0 ? null : Wire.bytes(entry.reset());
    }
}
