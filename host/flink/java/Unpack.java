package rillgate.flink;

import java.nio.ByteBuffer;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.shaded.guava33.com.google.common.util.concurrent.RateLimiter;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Follows a source's connector: sends the rows of each frame, and keeps to the source's `rate`. */
final class Unpack extends AbstractStreamOperator<Row> implements OneInputStreamOperator<byte[], Row> {
    /** `peer/frames.rs` says what a frame holds. */
    static final TypeInformation<byte[]> FRAMES = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
    private static final long serialVersionUID = 1;

    private final Seat seat;
    private transient Outlets outlets;
    private transient RateLimiter throttle;

    Unpack(Seat seat) {
        this.seat = seat;
    }

    @Override
    public void open() {
        outlets = new Outlets(seat, getRuntimeContext(), output);
        Double rate = seat.node().source().rate();
        if (rate != null) {
            throttle = RateLimiter.create(rate / getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks());
        }
    }

    @Override
    public void processElement(StreamRecord<byte[]> element) {
        ByteBuffer frame = ByteBuffer.wrap(element.getValue()).position(Long.BYTES);
        int records = frame.getInt();
        if (throttle != null && records > 0) {
            throttle.acquire(records);
        }
        outlets.passOn(frame);
    }
}
