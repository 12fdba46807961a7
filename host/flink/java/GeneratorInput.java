package rillgate.flink;

import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.datagen.source.GeneratorFunction;

/** Flink's generator counts, and the native library makes each number's record. */
final class GeneratorInput implements GeneratorFunction<Long, byte[]> {
    private static final long serialVersionUID = 1;

    private final Seat seat;
    private transient Peer peer;

    private GeneratorInput(Seat seat) {
        this.seat = seat;
    }

    static Source<byte[], ?, ?> source(Seat seat) {
        long count = seat.node().source().generator().count();
        return new DataGeneratorSource<>(new GeneratorInput(seat), count, Unpack.FRAMES);
    }

    @Override
    public void open(SourceReaderContext context) {
        peer = seat.open("messages");
    }

    @Override
    public byte[] map(Long number) {
        return Wire.bytes(peer.call(new Wire("number").number(number)));
    }

    @Override
    public void close() {
        if (peer != null) {
            peer.close();
        }
    }
}
