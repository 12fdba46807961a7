package rillgate.flink;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.file.src.AbstractFileSource;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.FileSourceSplitSerializer;
import org.apache.flink.connector.file.src.PendingSplitsCheckpoint;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Flink's file source, with splits and records that the native library finds. A split's id is the
 * library's description of it, and its offset is its place in the order of reading.
 */
final class FileInput extends AbstractFileSource<byte[], FileSourceSplit> {
    private static final Path UNUSED = new Path("/");
    private static final long serialVersionUID = 1;

    private final Seat seat;

    FileInput(Seat seat) {
        super(new Path[] {UNUSED}, FileSource.DEFAULT_NON_SPLITTABLE_FILE_ENUMERATOR,
                FileSource.DEFAULT_SPLIT_ASSIGNER, new FileFrames(seat), null);
        this.seat = seat;
    }

    @Override
    public SimpleVersionedSerializer<FileSourceSplit> getSplitSerializer() {
        return FileSourceSplitSerializer.INSTANCE;
    }

    @Override
    public FileDealer createEnumerator(SplitEnumeratorContext<FileSourceSplit> context) {
        var splits = new ArrayList<FileSourceSplit>();
        try (Peer peer = seat.open("files")) {
            ByteBuffer listed = peer.call(new Wire("list").index(context.currentParallelism()));
            while (listed.hasRemaining()) {
                splits.add(new FileSourceSplit(Wire.text(listed), UNUSED, splits.size(), 0, 0, 0));
            }
        }
        return new FileDealer(context, seat.node().source(), splits);
    }

    @Override
    public FileDealer restoreEnumerator(
            SplitEnumeratorContext<FileSourceSplit> context, PendingSplitsCheckpoint<FileSourceSplit> stored) {
        return new FileDealer(context, seat.node().source(), stored.getSplits());
    }
}
