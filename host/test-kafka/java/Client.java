import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Kafka's own clients, for the brokers in its one argument. Each line of standard input is a request
 * in JSON, and gets one line in answer. Bytes are strings of the characters U+0000 to U+00FF.
 */
public final class Client {
  private static final ObjectMapper JSON = new ObjectMapper();

  record Message(
      Integer partition,
      Long offset,
      Long timestamp,
      String key,
      String value,
      List<List<String>> headers) {}

  private final String brokers;
  private final Admin admin;
  /** By transactional id, and one without any. */
  private final Map<String, KafkaProducer<byte[], byte[]>> producers = new HashMap<>();
  /** By isolation level. */
  private final Map<String, KafkaConsumer<byte[], byte[]>> consumers = new HashMap<>();

  private Client(String brokers) {
    this.brokers = brokers;
    this.admin = Admin.create(Map.of("bootstrap.servers", brokers));
  }

  public static void main(String[] arguments) throws Exception {
    Client client = new Client(arguments[0]);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      Map<String, Object> answer = new HashMap<>();
      try {
        answer.put("Ok", client.answer(JSON.readTree(line)));
      } catch (Exception error) {
        answer.put("Err", error.toString());
      }
      System.out.write(JSON.writeValueAsBytes(answer));
      System.out.println();
    }
    Runtime.getRuntime().halt(0);
  }

  private Object answer(JsonNode request) throws Exception {
    String topic = request.path("topic").asText();
    String group = request.path("group").asText();
    String transaction = request.path("transaction").textValue();
    int partitions = request.path("partitions").asInt();
    TopicPartition partition = new TopicPartition(topic, request.path("partition").asInt());
    long offset = request.path("offset").asLong();
    switch (request.get("do").asText()) {
      case "create" -> {
        Map<String, String> settings = read(request.get("settings"), new TypeReference<>() {});
        NewTopic created = new NewTopic(topic, partitions, (short) 1).configs(settings);
        admin.createTopics(List.of(created)).all().get();
      }
      case "delete" -> admin.deleteTopics(List.of(topic)).all().get();
      case "grow" ->
          admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all().get();
      case "trim" ->
          admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset))).all().get();
      case "produce" ->
          produce(topic, transaction, read(request.get("messages"), new TypeReference<>() {}));
      case "conclude" -> conclude(transaction, request.get("commits").asBoolean());
      case "set-offset" -> {
        var offsets = Map.of(partition, new OffsetAndMetadata(offset));
        admin.alterConsumerGroupOffsets(group, offsets).all().get();
      }
      case "offsets" -> {
        var offsets = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
        return partitionsOf(topic).stream()
            .map(each -> Optional.ofNullable(offsets.get(each)).map(at -> at.offset()).orElse(null))
            .toList();
      }
      case "ends" -> {
        List<TopicPartition> all = partitionsOf(topic);
        return all.stream().map(consumer(request).endOffsets(all)::get).toList();
      }
      case "consume" -> {
        return consume(consumer(request), partitionsOf(topic));
      }
      default -> throw new IllegalArgumentException(request.toString());
    }
    return null;
  }

  private List<TopicPartition> partitionsOf(String topic) throws Exception {
    var found = admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic);
    return IntStream.range(0, found.partitions().size())
        .mapToObj(number -> new TopicPartition(topic, number))
        .toList();
  }

  private void produce(String topic, String transaction, List<Message> messages) throws Exception {
    var producer = producers.computeIfAbsent(transaction, this::newProducer);
    List<Future<?>> sent = new ArrayList<>();
    for (Message message : messages) {
      var record =
          new ProducerRecord<>(
              topic, message.partition, message.timestamp, bytes(message.key), bytes(message.value));
      message.headers.forEach(header -> record.headers().add(header.get(0), bytes(header.get(1))));
      sent.add(producer.send(record));
    }
    producer.flush();
    for (Future<?> each : sent) {
      each.get();
    }
  }

  private KafkaProducer<byte[], byte[]> newProducer(String transaction) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", brokers);
    settings.put("max.request.size", 32 << 20);
    settings.put("compression.type", "lz4");
    if (transaction != null) {
      settings.put("transactional.id", transaction);
      settings.put("transaction.timeout.ms", 600_000);
    }
    var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    if (transaction != null) {
      producer.initTransactions();
      producer.beginTransaction();
    }
    return producer;
  }

  private void conclude(String transaction, boolean commits) {
    try (var producer = producers.remove(transaction)) {
      if (commits) {
        producer.commitTransaction();
      } else {
        producer.abortTransaction();
      }
    }
  }

  private KafkaConsumer<byte[], byte[]> consumer(JsonNode request) {
    return consumers.computeIfAbsent(
        request.get("isolation").asText(),
        isolation ->
            new KafkaConsumer<>(
                Map.<String, Object>of(
                    "bootstrap.servers", brokers,
                    "isolation.level", isolation,
                    "allow.auto.create.topics", false,
                    "fetch.max.wait.ms", 10),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer()));
  }

  /** All that is there now. */
  private static List<Message> consume(
      KafkaConsumer<byte[], byte[]> consumer, List<TopicPartition> partitions) {
    consumer.assign(partitions);
    consumer.seekToBeginning(partitions);
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    List<Message> messages = new ArrayList<>();
    while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
      consumer.poll(Duration.ofMillis(20)).forEach(record -> messages.add(message(record)));
    }
    consumer.unsubscribe();
    return messages;
  }

  private static Message message(ConsumerRecord<byte[], byte[]> record) {
    List<List<String>> headers = new ArrayList<>();
    record.headers().forEach(header -> headers.add(Arrays.asList(header.key(), text(header.value()))));
    String key = text(record.key());
    String value = text(record.value());
    return new Message(record.partition(), record.offset(), record.timestamp(), key, value, headers);
  }

  private static <T> T read(JsonNode value, TypeReference<T> type) {
    return JSON.convertValue(value, type);
  }

  private static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(ISO_8859_1);
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, ISO_8859_1);
  }
}
