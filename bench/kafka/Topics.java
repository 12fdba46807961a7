import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Moves lines between files and topics, with Kafka's own clients. It takes BROKERS and then one of
 * `create TOPIC`, `load TOPIC FILE...` and `take TOPIC FILE`.
 */
public final class Topics {
    private static final int PARTITIONS = 2;

    /** Writes each file to a partition of its own, a message per line. */
    static void load(String brokers, String topic, List<String> files) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "batch.size", 256 << 10);
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (String file : files) {
                int partition = files.indexOf(file);
                try (var lines = Files.lines(Path.of(file))) {
                    lines.forEach(line -> producer.send(new ProducerRecord<>(topic, partition, null, line.getBytes(UTF_8))));
                }
            }
        }
    }

    /** Writes the committed messages to a file, a line per message. */
    static void dump(String brokers, String topic, Path file) throws Exception {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", brokers, "isolation.level", "read_committed", "max.poll.records", 50_000);
        var partitions = IntStream.range(0, PARTITIONS).mapToObj(n -> new TopicPartition(topic, n)).toList();
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                var out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 20)) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            var ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
                for (var message : consumer.poll(Duration.ofMillis(100))) {
                    out.write(message.value());
                    out.write('\n');
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String brokers = args[0], topic = args[2];
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", brokers))) {
            switch (args[1]) {
                case "create" -> admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1))).all().get();
                case "load" -> load(brokers, topic, Arrays.asList(args).subList(3, args.length));
                case "take" -> {
                    dump(brokers, topic, Path.of(args[3]));
                    admin.deleteTopics(List.of(topic)).all().get();
                }
                default -> throw new IllegalArgumentException("unknown command " + args[1]);
            }
        }
    }
}
