package rillgate.flink;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;

/** Takes one split's watermark from its frames. */
final class FrameWatermarks implements WatermarkGenerator<byte[]> {
    private final boolean afterEachFrame;
    private long watermark = Long.MIN_VALUE;

    private FrameWatermarks(boolean afterEachFrame) {
        this.afterEachFrame = afterEachFrame;
    }

    static WatermarkStrategy<byte[]> strategy(Layout.Reading source) {
        if (!source.watermarkMoves()) {
            return WatermarkStrategy.noWatermarks();
        }
        // Other frames hold one record, and a watermark after each would leave no batches.
        boolean afterEachFrame = source.files() != null;
        WatermarkStrategy<byte[]> strategy = context -> new FrameWatermarks(afterEachFrame);
        return source.idleMs() == null ? strategy : strategy.withIdleness(Duration.ofMillis(source.idleMs()));
    }

    @Override
    public void onEvent(byte[] frame, long timestamp, WatermarkOutput output) {
        watermark = Math.max(watermark, ByteBuffer.wrap(frame).getLong());
        if (afterEachFrame) {
            onPeriodicEmit(output);
        }
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {
        output.emitWatermark(new Watermark(watermark));
    }
}
