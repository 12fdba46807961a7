package rillgate.flink;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.PendingSplitsCheckpoint;

/** Deals a file source's splits to its subtasks. */
final class FileDealer implements SplitEnumerator<FileSourceSplit, PendingSplitsCheckpoint<FileSourceSplit>> {
    private final SplitEnumeratorContext<FileSourceSplit> context;
    private final TreeSet<FileSourceSplit> waiting = new TreeSet<>(Comparator.comparing(FileSourceSplit::offset));
    /** Only a split that some subtask has holds the watermark back. */
    private final boolean dealsAtOnce;

    FileDealer(SplitEnumeratorContext<FileSourceSplit> context, Layout.Reading source,
            Collection<FileSourceSplit> splits) {
        this.context = context;
        dealsAtOnce = source.watermarkMoves() && !source.files().ordered();
        waiting.addAll(splits);
    }

    @Override
    public void addReader(int subtask) {
        if (dealsAtOnce) {
            int subtasks = context.currentParallelism();
            var share = waiting.stream().filter(split -> split.offset() % subtasks == subtask).toList();
            share.forEach(waiting::remove);
            if (!share.isEmpty()) {
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, share)));
            }
            context.signalNoMoreSplits(subtask);
        }
    }

    @Override
    public void handleSplitRequest(int subtask, String host) {
        if (dealsAtOnce || !context.registeredReaders().containsKey(subtask)) {
            return;
        }
        if (waiting.isEmpty()) {
            context.signalNoMoreSplits(subtask);
        } else {
            context.assignSplit(waiting.pollFirst(), subtask);
        }
    }

    @Override
    public void addSplitsBack(List<FileSourceSplit> splits, int subtask) {
        waiting.addAll(splits);
    }

    @Override
    public PendingSplitsCheckpoint<FileSourceSplit> snapshotState(long checkpoint) {
        return PendingSplitsCheckpoint.fromCollectionSnapshot(waiting);
    }

    @Override
    public void start() {}

    @Override
    public void close() {}
}
