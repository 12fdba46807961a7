package rillgate.flink;

import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Keeps an edge from counting for its receiver's watermark, by calling it idle.
 *
 * <p>An edge without event time must not hold the others back. One that has ended must not end the
 * receiver's time whenever the others are idle.
 */
final class Aside extends AbstractStreamOperator<Row> implements OneInputStreamOperator<Row, Row> {
    private static final long serialVersionUID = 1;

    private final Layout.When when;
    private transient boolean isAside;

    Aside(Layout.When when) {
        this.when = when;
    }

    @Override
    public void open() {
        if (when == Layout.When.ALWAYS) {
            stepAside();
        }
    }

    @Override
    public void processElement(StreamRecord<Row> element) {
        output.collect(element);
    }

    @Override
    public void processWatermark(Watermark watermark) {
        if (watermark.getTimestamp() == Long.MAX_VALUE) {
            stepAside();
        } else if (!isAside) {
            output.emitWatermark(watermark);
        }
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) {
        if (!isAside) {
            output.emitWatermarkStatus(status);
        }
    }

    private void stepAside() {
        isAside = true;
        output.emitWatermarkStatus(WatermarkStatus.IDLE);
    }
}
