package rillgate.flink;

import java.io.IOException;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Gathers rows, so that a batch crosses JNI at once. No row is left waiting at a barrier. */
abstract class BatchingOperator extends AbstractStreamOperator<Row> implements OneInputStreamOperator<Row, Row> {
    /**
     * A call reads the state of all its keys, and then writes it. With this few, what the reads have
     * touched in RocksDB's memtable is still in the processor's caches for the writes.
     */
    static final int KEYED_BATCH_ROWS = 32;

    private static final int BATCH_ROWS = 1024;
    private static final int BATCH_BYTES = 1 << 20;
    /** How long a row waits for others. */
    private static final long TICK_MS = 20;
    private static final long serialVersionUID = 1;

    final Seat seat;
    transient Peer peer;
    transient Outlets outlets;
    private transient Wire rows;
    private transient int count;
    private transient int maxCount;
    private transient int input;

    BatchingOperator(Seat seat) {
        this.seat = seat;
    }

    abstract Peer openPeer() throws IOException;

    /** Takes rows of one input, each a time and a value. */
    abstract void handle(int input, Wire rows) throws Exception;

    @Override
    public void open() throws Exception {
        peer = openPeer();
        getContainingTask().getCancelables().registerCloseable(peer);
        outlets = new Outlets(seat, getRuntimeContext(), output);
        rows = new Wire();
        maxCount = seat.isKeyed() ? KEYED_BATCH_ROWS : BATCH_ROWS;
        scheduleTick();
    }

    @Override
    public void processElement(StreamRecord<Row> element) throws Exception {
        gather(element.getValue());
    }

    void gather(Row row) throws Exception {
        if (row.input() != input) {
            flush();
            input = row.input();
        }
        rows.number(row.time()).bytes(row.value());
        if (++count == maxCount || rows.size() >= BATCH_BYTES) {
            flush();
        }
    }

    final void flush() throws Exception {
        if (count > 0) {
            count = 0;
            handle(input, rows);
            rows.clear();
        }
    }

    void tick() throws Exception {
        flush();
    }

    final long now() {
        return getProcessingTimeService().getCurrentProcessingTime();
    }

    private void scheduleTick() {
        getProcessingTimeService().registerTimer(now() + TICK_MS, time -> {
            tick();
            scheduleTick();
        });
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
        flush();
    }

    @Override
    public void finish() throws Exception {
        flush();
    }

    @Override
    public void close() throws Exception {
        if (peer != null) {
            peer.close();
        }
        super.close();
    }

    /** A batch has many keys, so each use of state sets its own. */
    @Override
    @SuppressWarnings("rawtypes")
    public void setKeyContextElement1(StreamRecord element) {}

    @Override
    @SuppressWarnings("rawtypes")
    public void setKeyContextElement2(StreamRecord element) {}
}
