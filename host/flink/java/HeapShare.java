package rillgate.flink;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/** Limits a state that Flink keeps on the heap, so that it cannot starve the TaskManager's other jobs. */
final class HeapShare {
    /** What the objects of an entry take besides its bytes. */
    private static final int ENTRY_BYTES = 80;

    private final String what;
    private final long limit;
    private long used;

    HeapShare(AbstractStreamOperator<?> operator, String what) {
        this.what = what;
        int slots = operator.getContainingTask().getEnvironment().getTaskManagerInfo().getConfiguration()
                .get(TaskManagerOptions.NUM_TASK_SLOTS);
        // A snapshot copies the state, and the slot has other work too.
        limit = Runtime.getRuntime().maxMemory() / slots / 4;
    }

    /** Counts an entry of this size. */
    void take(int bytes) {
        used += bytes + ENTRY_BYTES;
        if (used > limit) {
            throw new JobFailure(what + " would take over " + new MemorySize(limit).toHumanReadableString()
                    + ", a quarter of its slot's heap; raise taskmanager.memory.task.heap.size, or give the input"
                    + " a key, so that its state is on disk");
        }
    }

    void giveBack(int bytes) {
        used -= bytes + ENTRY_BYTES;
    }

    void clear() {
        used = 0;
    }
}
