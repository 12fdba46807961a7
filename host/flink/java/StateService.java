package rillgate.flink;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.util.function.RunnableWithException;

/** Serves a component's state and timers from Flink's. `store.rs` is the other side. */
final class StateService implements Peer.Service {
    private static final int PAGE_ROWS = 1024;
    private static final int PAGE_BYTES = 256 << 10;
    /** One array must hold an answer. */
    private static final long MAX_ANSWER_BYTES = 1 << 30;
    static final String DESCRIPTION = "rillgate.description";

    /** Where a page has ended. A guest may also go back, and then reading starts over. */
    private record Cursor(int state, String key, long position) {}

    /** In the order of the operator's description. */
    final List<Shelf> shelves = new ArrayList<>();
    Timers eventTimers;
    Timers clockTimers;
    private final ComponentOperator operator;
    private final Map<Cursor, Iterator<Shelf.Entry>> cursors = new HashMap<>();

    StateService(ComponentOperator operator) {
        this.operator = operator;
    }

    /** Declares the component's states, once the peer has found that what was stored fits them. */
    void open(Peer peer, boolean isKeyed) throws Exception {
        BroadcastState<String, byte[]> stored =
                operator.getOperatorStateBackend().getBroadcastState(Shelf.mapOf(DESCRIPTION));
        ByteBuffer reply = peer.call(new Wire("take over").bytes(stored.get(DESCRIPTION)));
        stored.put(DESCRIPTION, Wire.bytes(reply));
        while (reply.hasRemaining()) {
            String name = Wire.text(reply);
            Shelf.Kind kind = Shelf.Kind.values()[reply.getInt()];
            long timeToLiveMs = reply.getLong();
            // Without a key, the sandbox lets a guest reach only broadcast state.
            boolean isInReach = isKeyed || kind == Shelf.Kind.BROADCAST;
            Shelf shelf = isInReach ? Shelf.declare(operator, name, kind, timeToLiveMs) : null;
            boolean isOld = Wire.flag(reply);
            Wire migration = new Wire("migrate").index(shelves.size()).index(reply.getInt());
            if (isOld && isInReach) {
                shelf.rewrite(value -> Wire.bytes(peer.call(new Wire().append(migration).bytes(value))));
            }
            shelves.add(shelf);
        }
        eventTimers = new Timers(operator, true, isKeyed);
        clockTimers = new Timers(operator, false, isKeyed);
    }

    @Override
    public void serve(String verb, ByteBuffer request, Wire reply) throws Exception {
        switch (verb) {
            case "get" -> get(request, reply);
            case "page" -> page(request.getInt(), Wire.key(request), request.getLong(), reply);
            case "set timers", "delete timers" -> changeTimers(verb.equals("set timers"), request);
            default -> write(verb, request);
        }
    }

    void forgetCursors() {
        cursors.clear();
    }

    void dropExpired() throws Exception {
        for (Shelf shelf : shelves) {
            if (shelf instanceof BroadcastShelf broadcast) {
                broadcast.dropExpired();
            }
        }
    }

    /** Runs {@code action} for each key that has something in a state, with that as the current key. */
    static <S extends State, T> void forEachKey(AbstractStreamOperator<?> operator,
            StateDescriptor<S, T> state, RunnableWithException action) throws Exception {
        operator.getKeyedStateBackend().applyToAllKeys(
                VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, state, (key, ignored) -> action.run());
    }

    private void get(ByteBuffer request, Wire reply) throws Exception {
        long room = Math.min(request.getLong(request.limit() - Long.BYTES), MAX_ANSWER_BYTES);
        Shelf shelf = shelves.get(request.getInt());
        for (int left = request.getInt(); left > 0; left--) {
            select(shelf, Wire.key(request));
            byte[] value = shelf.get(Wire.key(request));
            Wire.key(request);
            room -= value == null ? 0 : value.length;
            if (room < 0) {
                return;
            }
            reply.bytes(value);
        }
    }

    private void write(String verb, ByteBuffer request) throws Exception {
        forgetCursors();
        Shelf shelf = shelves.get(request.getInt());
        for (int left = request.getInt(); left > 0; left--) {
            select(shelf, Wire.key(request));
            String name = Wire.key(request);
            byte[] value = Wire.bytes(request);
            switch (verb) {
                case "put" -> shelf.put(name, value);
                case "remove" -> shelf.remove(name);
                case "clear" -> shelf.clear();
                default -> throw new IllegalArgumentException(verb);
            }
        }
    }

    private void page(int state, String key, long start, Wire reply) throws Exception {
        Shelf shelf = shelves.get(state);
        select(shelf, key);
        Iterator<Shelf.Entry> entries = cursors.remove(new Cursor(state, key, start));
        if (entries == null) {
            entries = shelf.entries();
            for (long passed = 0; passed < start && entries.hasNext(); passed++) {
                entries.next();
            }
        }
        int count = 0;
        for (; count < PAGE_ROWS && reply.size() < PAGE_BYTES && entries.hasNext(); count++) {
            Shelf.Entry entry = entries.next();
            reply.flag(true).key(entry.name()).bytes(entry.value());
        }
        reply.flag(false).flag(entries.hasNext());
        if (entries.hasNext()) {
            cursors.put(new Cursor(state, key, start + count), entries);
        }
    }

    private void changeTimers(boolean sets, ByteBuffer request) {
        Timers timers = Wire.flag(request) ? eventTimers : clockTimers;
        while (request.hasRemaining()) {
            operator.setCurrentKey(Wire.key(request));
            if (sets) {
                timers.set(request.getLong());
            } else {
                timers.delete(request.getLong());
            }
        }
    }

    private void select(Shelf shelf, String key) {
        if (!(shelf instanceof BroadcastShelf)) {
            operator.setCurrentKey(key);
        }
    }
}
