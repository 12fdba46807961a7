package rillgate.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;

/** Builds a job's streams. Each edge is a side output of its sender. */
final class Graph {
    private final StreamExecutionEnvironment environment;
    private final Submission job;
    private final boolean isBatch;
    /** By node. */
    private final List<SingleOutputStreamOperator<Row>> senders = new ArrayList<>();

    Graph(StreamExecutionEnvironment environment, Submission job, boolean isBatch) {
        this.environment = environment;
        this.job = job;
        this.isBatch = isBatch;
    }

    void build() {
        for (Layout.Node node : job.layout().nodes()) {
            Seat seat = job.seat(node);
            int parallelism = node.parallelism() == null ? environment.getParallelism() : node.parallelism();
            senders.add(node.source() != null ? source(seat, parallelism)
                    : node.sink() != null ? sink(seat, parallelism)
                    : operator(seat).uid(node.uid()).setParallelism(parallelism));
        }
    }

    private SingleOutputStreamOperator<Row> source(Seat seat, int wanted) {
        Layout.Node node = seat.node();
        Layout.Reading reading = node.source();
        Source<byte[], ?, ?> source = reading.files() != null ? new FileInput(seat)
                : reading.kafka() != null ? KafkaInput.source(seat)
                : GeneratorInput.source(seat);
        // Flink's generator gives each subtask a range of its own, and so a time of its own.
        boolean isOneSequence = reading.generator() != null || reading.files() != null && reading.files().ordered();
        int parallelism = isOneSequence ? 1 : wanted;
        return environment.fromSource(source, FrameWatermarks.strategy(reading), node.name(), Unpack.FRAMES)
                .uid(node.uid())
                .setParallelism(parallelism)
                .transform(node.name() + " rows", RowType.INSTANCE, new Unpack(seat))
                .uid(node.uid() + ".rows")
                .setParallelism(parallelism);
    }

    private SingleOutputStreamOperator<Row> operator(Seat seat) {
        String name = seat.node().name();
        KeySelector<Row, String> key = seat.isKeyed() ? Row::key : null;
        TypeInformation<String> keyType = seat.isKeyed() ? Types.STRING : null;
        var byPreload = seat.inputs().stream().collect(Collectors.partitioningBy(Layout.Edge::preload));
        if (byPreload.containsValue(List.of())) {
            var stream = merge(seat.inputs()).transform(name, RowType.INSTANCE, new ComponentOperator(seat));
            @SuppressWarnings("unchecked")
            var transformation = (OneInputTransformation<Row, Row>) stream.getTransformation();
            transformation.setStateKeySelector(key);
            transformation.setStateKeyType(keyType);
            return stream;
        }
        var stream = merge(byPreload.get(true)).connect(merge(byPreload.get(false)))
                .transform(name, RowType.INSTANCE, new PreloadingOperator(seat));
        @SuppressWarnings("unchecked")
        var transformation = (TwoInputTransformation<Row, Row, Row>) stream.getTransformation();
        transformation.setStateKeySelectors(key, key);
        transformation.setStateKeyType(keyType);
        return stream;
    }

    private SingleOutputStreamOperator<Row> sink(Seat seat, int parallelism) {
        Layout.Node node = seat.node();
        Layout.Writing writing = node.sink();
        var entries = merge(seat.inputs())
                .transform(node.name() + " entries", RowType.INSTANCE, new SinkOperator(seat))
                .uid(node.uid() + ".entries")
                .setParallelism(parallelism);
        Sink<Row> sink = writing.files() != null ? FileOutput.sink(seat)
                : writing.kafka() != null ? KafkaOutput.sink(node)
                : writing.plain().prints() ? new PrintOutput()
                : new DiscardingSink<>();
        entries.sinkTo(sink).name(node.name()).uid(node.uid()).setParallelism(parallelism);
        return entries;
    }

    private DataStream<Row> merge(List<Layout.Edge> edges) {
        var streams = edges.stream().map(edge -> carry(edge).getTransformation()).toList();
        return new DataStream<>(environment, new UnionTransformation<>(streams));
    }

    private DataStream<Row> carry(Layout.Edge edge) {
        SingleOutputStreamOperator<Row> sender = senders.get(edge.from());
        DataStream<Row> rows = sender.getSideOutput(edge.tag());
        // In batch mode the only watermark is the last.
        if (edge.aside() != Layout.When.NEVER && !isBatch) {
            rows = rows.transform("aside", RowType.INSTANCE, new Aside(edge.aside()))
                    .setParallelism(sender.getParallelism());
        }
        return switch (edge.spread()) {
            case ANY -> rows;
            case KEYED -> rows.keyBy(Row::key, Types.STRING);
            case ROUND_ROBIN -> rows.rebalance();
            case BROADCAST -> rows.broadcast();
        };
    }
}
