package rillgate.flink;

import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** Comes before a sink's connector: makes entries of its rows, and dead letters of those that have none. */
final class SinkOperator extends BatchingOperator {
    private static final long serialVersionUID = 1;

    SinkOperator(Seat seat) {
        super(seat);
    }

    @Override
    Peer openPeer() {
        return seat.open("sink");
    }

    @Override
    void handle(int input, Wire rows) {
        outlets.passOn(peer.call(new Wire("write").index(input).append(rows)));
    }

    @Override
    public void processWatermark(Watermark watermark) throws Exception {
        flush();
        super.processWatermark(watermark);
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        flush();
        super.processWatermarkStatus(status);
    }
}
