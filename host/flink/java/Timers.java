package rillgate.flink;

import java.util.HashSet;
import java.util.Set;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerServiceImpl;
import org.apache.flink.streaming.api.operators.Triggerable;

/**
 * The timers of one clock. Flink keeps those of both as event-time timers, and the operator moves
 * their time by hand, so that they fire in batches and can fire early at the end of input.
 */
final class Timers implements Triggerable<String, VoidNamespace> {
    private final ComponentOperator operator;
    private final boolean areByEvents;
    /** Null for an operator without a key, which can set none. */
    final InternalTimerServiceImpl<?, VoidNamespace> service;
    private final Set<String> dueKeys = new HashSet<>();
    private final Wire due = new Wire();
    private boolean refusesMore;
    private boolean hasFired;

    Timers(ComponentOperator operator, boolean areByEvents, boolean isKeyed) {
        this.operator = operator;
        this.areByEvents = areByEvents;
        String name = areByEvents ? "rillgate.event" : "rillgate.processing";
        service = isKeyed
                ? (InternalTimerServiceImpl<?, VoidNamespace>)
                        operator.getInternalTimerService(name, VoidNamespaceSerializer.INSTANCE, this)
                : null;
    }

    /** For the current key. */
    void set(long time) {
        if (!refusesMore) {
            service.registerEventTimeTimer(VoidNamespace.INSTANCE, time);
        }
    }

    void delete(long time) {
        service.deleteEventTimeTimer(VoidNamespace.INSTANCE, time);
    }

    boolean isEmpty() {
        return service == null || service.numEventTimeTimers() == 0;
    }

    void refuseMore() {
        refusesMore = true;
    }

    /** Fires all that are due at {@code time}, also those set meanwhile. Returns whether there was one. */
    boolean fireDue(long time) throws Exception {
        hasFired = false;
        while (service != null) {
            service.advanceWatermark(time);
            if (dueKeys.isEmpty()) {
                break;
            }
            fire();
        }
        return hasFired;
    }

    @Override
    public void onEventTime(InternalTimer<String, VoidNamespace> timer) {
        if (!dueKeys.add(timer.getKey())) {
            // The key's earlier timer may delete this one, or set one before it.
            service.registerEventTimeTimer(VoidNamespace.INSTANCE, timer.getTimestamp());
            fire();
            return;
        }
        due.key(timer.getKey()).number(timer.getTimestamp());
        if (dueKeys.size() == BatchingOperator.KEYED_BATCH_ROWS) {
            fire();
        }
    }

    @Override
    public void onProcessingTime(InternalTimer<String, VoidNamespace> timer) {
        throw new IllegalStateException("the runner sets no processing-time timer of Flink's");
    }

    private void fire() {
        operator.fire(areByEvents, due);
        due.clear();
        dueKeys.clear();
        hasFired = true;
    }
}
