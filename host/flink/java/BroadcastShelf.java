package rillgate.flink;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.shaded.guava33.com.google.common.collect.Iterators;

/** A state on Flink's broadcast state. That has no time to live, so each value starts with when it was written. */
final class BroadcastShelf implements Shelf {
    private final BatchingOperator operator;
    private final BroadcastState<String, byte[]> state;
    private final long timeToLiveMs;
    private final HeapShare heap;

    BroadcastShelf(BatchingOperator operator, String name, long timeToLiveMs) throws Exception {
        this.operator = operator;
        this.state = operator.getOperatorStateBackend().getBroadcastState(Shelf.mapOf(name));
        this.timeToLiveMs = timeToLiveMs;
        heap = new HeapShare(operator, "the broadcast state `" + name + "` of `" + operator.seat.node().name() + "`");
        dropExpired();
        weigh();
    }

    @Override
    public byte[] get(String name) throws Exception {
        byte[] stored = state.get(name);
        return stored == null || hasExpired(stored) ? null : valueOf(stored);
    }

    @Override
    public void put(String name, byte[] value) throws Exception {
        remove(name);
        byte[] stored = stamp(operator.now(), value);
        heap.take(name.length() + stored.length);
        state.put(name, stored);
    }

    @Override
    public void remove(String name) throws Exception {
        byte[] stored = state.get(name);
        if (stored != null) {
            heap.giveBack(name.length() + stored.length);
            state.remove(name);
        }
    }

    @Override
    public void clear() {
        state.clear();
        heap.clear();
    }

    @Override
    public Iterator<Entry> entries() throws Exception {
        var live = Iterators.filter(state.iterator(), entry -> !hasExpired(entry.getValue()));
        return Iterators.transform(live, entry -> new Entry(entry.getKey(), valueOf(entry.getValue())));
    }

    @Override
    public void rewrite(UnaryOperator<byte[]> change) throws Exception {
        dropExpired();
        for (Map.Entry<String, byte[]> entry : state.entries()) {
            entry.setValue(stamp(timeOf(entry.getValue()), change.apply(valueOf(entry.getValue()))));
        }
        weigh();
    }

    void dropExpired() throws Exception {
        if (timeToLiveMs > 0 && Iterators.removeIf(state.iterator(), entry -> hasExpired(entry.getValue()))) {
            weigh();
        }
    }

    private void weigh() throws Exception {
        heap.clear();
        state.entries().forEach(entry -> heap.take(entry.getKey().length() + entry.getValue().length));
    }

    private boolean hasExpired(byte[] stored) {
        return timeToLiveMs > 0 && operator.now() - timeOf(stored) >= timeToLiveMs;
    }

    private static byte[] stamp(long time, byte[] value) {
        return ByteBuffer.allocate(Long.BYTES + value.length).putLong(time).put(value).array();
    }

    private static long timeOf(byte[] stored) {
        return ByteBuffer.wrap(stored).getLong();
    }

    private static byte[] valueOf(byte[] stored) {
        return Arrays.copyOfRange(stored, Long.BYTES, stored.length);
    }
}
