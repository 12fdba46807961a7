package rillgate.flink;

import java.nio.ByteBuffer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.connector.file.src.util.RecordAndPosition;

/** Reads a split as frames. `peer/files.rs` says what the two numbers of a position are. */
record FileFrames(Seat seat) implements BulkFormat<byte[], FileSourceSplit> {
    @Override
    public BulkFormat.Reader<byte[]> createReader(Configuration configuration, FileSourceSplit split) {
        var position = split.getReaderPosition().orElse(new CheckpointedPosition(0, 0));
        Peer peer = seat.open("files");
        peer.call(new Wire("go to").text(split.splitId())
                .number(position.getOffset()).number(position.getRecordsAfterOffset()));
        return new SplitReader(peer);
    }

    @Override
    public BulkFormat.Reader<byte[]> restoreReader(Configuration configuration, FileSourceSplit split) {
        return createReader(configuration, split);
    }

    @Override
    public boolean isSplittable() {
        return false;
    }

    @Override
    public TypeInformation<byte[]> getProducedType() {
        return Unpack.FRAMES;
    }

    private record SplitReader(Peer peer) implements BulkFormat.Reader<byte[]> {
        @Override
        public BulkFormat.RecordIterator<byte[]> readBatch() {
            ByteBuffer frames = peer.call(new Wire("read"));
            return frames.hasRemaining() ? new Frames(frames) : null;
        }

        @Override
        public void close() {
            peer.close();
        }
    }

    private record Frames(ByteBuffer left) implements BulkFormat.RecordIterator<byte[]> {
        @Override
        public RecordAndPosition<byte[]> next() {
            return left.hasRemaining()
                    ? new RecordAndPosition<>(Wire.bytes(left), left.getLong(), left.getLong())
                    : null;
        }

        @Override
        public void releaseBatch() {}
    }
}
