package rillgate.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Objects;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/**
 * Keeps a keyed operator's watermark in its snapshots, as Flink does not. Otherwise a late record
 * would reopen a window after a restore. Each key group has a copy, which goes where the group goes.
 */
final class StoredWatermark {
    private final AbstractStreamOperator<?> operator;
    private final ValueState<Long> state;
    /** One key in each key group of the subtask. They are no JSON, so no record has them. */
    private final Collection<String> keys;

    StoredWatermark(AbstractStreamOperator<?> operator) {
        this.operator = operator;
        state = operator.getKeyedStateStore().getState(new ValueStateDescriptor<>("rillgate.watermark", Types.LONG));
        TaskInfo task = operator.getRuntimeContext().getTaskInfo();
        int groups = task.getMaxNumberOfParallelSubtasks();
        KeyGroupRange owned = KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                groups, task.getNumberOfParallelSubtasks(), task.getIndexOfThisSubtask());
        var byGroup = new HashMap<Integer, String>();
        for (int number = 0; byGroup.size() < owned.getNumberOfKeyGroups(); number++) {
            String key = "#" + number;
            int group = KeyGroupRangeAssignment.assignToKeyGroup(key, groups);
            if (owned.contains(group)) {
                byGroup.putIfAbsent(group, key);
            }
        }
        keys = byGroup.values();
    }

    /** The least of the copies, so that no record becomes late by a rescale. */
    long read() throws IOException {
        var copies = new ArrayList<Long>();
        for (String key : keys) {
            operator.setCurrentKey(key);
            copies.add(state.value());
        }
        return copies.stream().filter(Objects::nonNull).min(Long::compare).orElse(Long.MIN_VALUE);
    }

    void write(long watermark) throws IOException {
        for (String key : keys) {
            operator.setCurrentKey(key);
            state.update(watermark);
        }
    }
}
