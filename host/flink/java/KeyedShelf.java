package rillgate.flink;

import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.shaded.guava33.com.google.common.collect.Iterators;
import org.apache.flink.shaded.guava33.com.google.common.collect.Lists;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/** A state on Flink's keyed state of the same kind. */
abstract class KeyedShelf<S extends State> implements Shelf {
    final S state;
    private final AbstractStreamOperator<?> operator;
    private final StateDescriptor<S, ?> descriptor;

    private KeyedShelf(AbstractStreamOperator<?> operator, StateDescriptor<S, ?> descriptor) throws Exception {
        this.operator = operator;
        this.descriptor = descriptor;
        state = operator.getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
    }

    @Override
    public void clear() {
        state.clear();
    }

    @Override
    public void rewrite(UnaryOperator<byte[]> change) throws Exception {
        StateService.forEachKey(operator, descriptor, () -> {
            List<Entry> old = Lists.newArrayList(entries());
            clear();
            for (Entry entry : old) {
                put(entry.name(), change.apply(entry.value()));
            }
        });
    }

    static final class OfValue extends KeyedShelf<ValueState<byte[]>> {
        OfValue(AbstractStreamOperator<?> operator, ValueStateDescriptor<byte[]> descriptor) throws Exception {
            super(operator, descriptor);
        }

        @Override
        public byte[] get(String name) throws IOException {
            return state.value();
        }

        @Override
        public void put(String name, byte[] value) throws IOException {
            state.update(value);
        }

        @Override
        public Iterator<Entry> entries() throws IOException {
            return Stream.ofNullable(state.value()).map(value -> new Entry(null, value)).iterator();
        }
    }

    static final class OfList extends KeyedShelf<ListState<byte[]>> {
        OfList(AbstractStreamOperator<?> operator, ListStateDescriptor<byte[]> descriptor) throws Exception {
            super(operator, descriptor);
        }

        @Override
        public void put(String name, byte[] item) throws Exception {
            state.add(item);
        }

        @Override
        public Iterator<Entry> entries() throws Exception {
            Iterable<byte[]> items = Objects.requireNonNullElse(state.get(), List.of());
            return Iterators.transform(items.iterator(), item -> new Entry(null, item));
        }
    }

    static final class OfMap extends KeyedShelf<MapState<String, byte[]>> {
        OfMap(AbstractStreamOperator<?> operator, MapStateDescriptor<String, byte[]> descriptor) throws Exception {
            super(operator, descriptor);
        }

        @Override
        public byte[] get(String name) throws Exception {
            return state.get(name);
        }

        @Override
        public void put(String name, byte[] value) throws Exception {
            state.put(name, value);
        }

        @Override
        public void remove(String name) throws Exception {
            state.remove(name);
        }

        @Override
        public Iterator<Entry> entries() throws Exception {
            return Iterators.transform(state.iterator(), entry -> new Entry(entry.getKey(), entry.getValue()));
        }
    }
}
