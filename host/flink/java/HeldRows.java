package rillgate.flink;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.util.function.ThrowingConsumer;

/** Rows that wait for a preload, each in the kind of state that a rescale spreads as its edge would. */
final class HeldRows {
    private static final ListStateDescriptor<Row> KEYED =
            new ListStateDescriptor<>("rillgate.held.keyed", RowSerializer.INSTANCE);

    private final BatchingOperator operator;
    private final Map<Integer, Layout.Spread> spreadByInput = new HashMap<>();
    private final ListState<Row> keyed;
    private final ListState<Row> unkeyed;
    /** By their order. */
    private final BroadcastState<Long, Row> broadcast;
    private long broadcastCount;
    private final HeapShare heap;

    HeldRows(BatchingOperator operator) throws Exception {
        this.operator = operator;
        operator.seat.inputs().forEach(edge -> spreadByInput.put(edge.input(), edge.spread()));
        keyed = operator.seat.isKeyed() ? operator.getKeyedStateStore().getListState(KEYED) : null;
        OperatorStateBackend backend = operator.getOperatorStateBackend();
        unkeyed = backend.getListState(new ListStateDescriptor<>("rillgate.held.unkeyed", RowSerializer.INSTANCE));
        broadcast = backend.getBroadcastState(
                new MapStateDescriptor<>("rillgate.held.broadcast", LongSerializer.INSTANCE, RowSerializer.INSTANCE));
        broadcast.entries().forEach(entry -> broadcastCount++);
        heap = new HeapShare(operator, "what waits for the preload of `" + operator.seat.node().name() + "`");
        broadcast.entries().forEach(entry -> weigh(entry.getValue()));
        unkeyed.get().forEach(this::weigh);
    }

    void add(Row row) throws Exception {
        switch (spreadByInput.get(row.input())) {
            case KEYED -> {
                operator.setCurrentKey(row.key());
                keyed.add(row);
            }
            case BROADCAST -> broadcast.put(broadcastCount++, weigh(row));
            default -> unkeyed.add(weigh(row));
        }
    }

    private Row weigh(Row row) {
        heap.take(row.value().length);
        return row;
    }

    /** Hands out all rows, and each key's in their order. */
    void release(ThrowingConsumer<Row, Exception> take) throws Exception {
        for (long number = 0; number < broadcastCount; number++) {
            take.accept(broadcast.get(number));
        }
        broadcast.clear();
        for (Row row : unkeyed.get()) {
            take.accept(row);
        }
        unkeyed.clear();
        if (keyed != null) {
            StateService.forEachKey(operator, KEYED, () -> {
                // Taking a row may change the current key.
                Iterable<Row> rows = keyed.get();
                keyed.clear();
                for (Row row : rows) {
                    take.accept(row);
                }
            });
        }
    }
}
