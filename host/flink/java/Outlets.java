package rillgate.flink;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;

/** Sends and counts what `peer/outlets.rs` has gathered. */
final class Outlets {
    private static final int TO_CONNECTOR = -1;

    private record Route(OutputTag<Row> tag, int input) {}

    /** A metric ends with its job, and an accumulator stays in the job's result. */
    private record Count(Counter metric, LongCounter accumulator) {}

    private final String node;
    private final RuntimeContext context;
    private final Output<StreamRecord<Row>> output;
    /** By the edge's number. */
    private final Route[] routes;
    private final Map<String, Count> counts = new HashMap<>();
    private final StreamRecord<Row> element = new StreamRecord<>(null);

    Outlets(Seat seat, RuntimeContext context, Output<StreamRecord<Row>> output) {
        this.node = seat.node().name();
        this.context = context;
        this.output = output;
        routes = new Route[1 + seat.edges().stream().mapToInt(Layout.Edge::index).max().orElse(0)];
        seat.outputs().forEach(edge -> routes[edge.index()] = new Route(edge.tag(), edge.input()));
    }

    void passOn(ByteBuffer reply) {
        for (ByteBuffer rows = Wire.part(reply); rows.hasRemaining(); ) {
            int edge = rows.getInt();
            int input = edge == TO_CONNECTOR ? 0 : routes[edge].input();
            element.replace(new Row(input, Wire.key(rows), Wire.bytes(rows), rows.getLong()));
            if (edge == TO_CONNECTOR) {
                output.collect(element);
            } else {
                output.collect(routes[edge].tag(), element);
            }
        }
        for (ByteBuffer amounts = Wire.part(reply); amounts.hasRemaining(); ) {
            Count count = counts.computeIfAbsent(Wire.text(amounts), name -> new Count(
                    context.getMetricGroup().addGroup("rillgate").counter(name),
                    context.getLongCounter(node + "." + name)));
            long amount = amounts.getLong();
            count.metric().inc(amount);
            count.accumulator().add(amount);
        }
    }
}
