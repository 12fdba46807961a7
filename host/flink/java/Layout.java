package rillgate.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.OutputTag;

/** A job in Flink's terms. `layout/mod.rs` makes it, and explains each part. */
record Layout(String name, Integer parallelism, Settings options, List<Node> nodes, List<Edge> edges) {
    record Settings(Map<String, String> stated, Map<String, String> defaults) {}

    /** It has one of a source, a component and a sink. */
    record Node(int index, String name, String uid, Integer parallelism, boolean bounded,
            boolean endlessTime, Reading source, String component, Writing sink) implements Serializable {}

    record Edge(int index, int from, int to, int input, Spread spread, boolean preload, When aside)
            implements Serializable {
        OutputTag<Row> tag() {
            return new OutputTag<>("edge-" + index, RowType.INSTANCE);
        }
    }

    enum Spread { ANY, KEYED, ROUND_ROBIN, BROADCAST }

    enum When { NEVER, ALWAYS, ONCE_ENDED }

    /** It has one of files, a generator and Kafka. */
    record Reading(Double rate, boolean watermarkMoves, Long idleMs, FileReading files,
            Generator generator, KafkaReading kafka) implements Serializable {}

    record FileReading(boolean ordered) implements Serializable {}

    record Generator(long count) implements Serializable {}

    record KafkaReading(HashMap<String, String> properties, ArrayList<String> topics, String start,
            String end, boolean allowsMissing) implements Serializable {}

    /** It has one of its members. */
    record Writing(FileWriting files, KafkaWriting kafka, Plain plain) implements Serializable {}

    record FileWriting(String uri, String extension, boolean encoded, Roll roll) implements Serializable {}

    record Roll(long bytes, long ms) implements Serializable {}

    record KafkaWriting(HashMap<String, String> properties, String topic, boolean atLeastOnce,
            String transactionalPrefix) implements Serializable {}

    record Plain(boolean prints) implements Serializable {}
}
