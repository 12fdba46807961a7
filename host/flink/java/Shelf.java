package rillgate.flink;

import java.time.Duration;
import java.util.Iterator;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;

/** One state of a component, as the current key has it. The sandbox asks each kind only what it can do. */
interface Shelf {
    /** An item of a list has no name. */
    record Entry(String name, byte[] value) {}

    /** In the order of `StateKind`. */
    enum Kind { VALUE, LIST, MAP, BROADCAST }

    /** A time to live of 0 is none. */
    static Shelf declare(BatchingOperator operator, String name, Kind kind, long timeToLiveMs) throws Exception {
        var bytes = BytePrimitiveArraySerializer.INSTANCE;
        return switch (kind) {
            case VALUE -> new KeyedShelf.OfValue(
                    operator, expiring(new ValueStateDescriptor<>(name, bytes), timeToLiveMs));
            case LIST -> new KeyedShelf.OfList(
                    operator, expiring(new ListStateDescriptor<>(name, bytes), timeToLiveMs));
            case MAP -> new KeyedShelf.OfMap(operator, expiring(mapOf(name), timeToLiveMs));
            case BROADCAST -> new BroadcastShelf(operator, name, timeToLiveMs);
        };
    }

    static MapStateDescriptor<String, byte[]> mapOf(String name) {
        return new MapStateDescriptor<>(name, StringSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE);
    }

    private static <D extends StateDescriptor<?, ?>> D expiring(D descriptor, long timeToLiveMs) {
        if (timeToLiveMs > 0) {
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(timeToLiveMs)).build());
        }
        return descriptor;
    }

    /** The value, or an entry's. Null if there is none. */
    default byte[] get(String name) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Sets the value or an entry, or appends an item. */
    void put(String name, byte[] value) throws Exception;

    default void remove(String name) throws Exception {
        throw new UnsupportedOperationException();
    }

    void clear();

    Iterator<Entry> entries() throws Exception;

    /** Replaces each value of each key. */
    void rewrite(UnaryOperator<byte[]> change) throws Exception;
}
