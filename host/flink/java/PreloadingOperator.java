package rillgate.flink;

import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Runs a component whose first input is read to its end before its second. Flink cannot pause an
 * input and still take checkpoints, so the second input's rows wait in state, and time stands still.
 */
final class PreloadingOperator extends ComponentOperator
        implements TwoInputStreamOperator<Row, Row, Row>, BoundedMultiInput {
    private static final long serialVersionUID = 1;

    /** Null once the preload has ended. */
    private transient HeldRows held;
    private transient Watermark heldWatermark;

    PreloadingOperator(Seat seat) {
        super(seat);
    }

    @Override
    public void open() throws Exception {
        super.open();
        held = new HeldRows(this);
    }

    @Override
    public void processElement1(StreamRecord<Row> element) throws Exception {
        gather(element.getValue());
    }

    @Override
    public void processElement2(StreamRecord<Row> element) throws Exception {
        if (held == null) {
            gather(element.getValue());
        } else {
            held.add(element.getValue());
        }
    }

    @Override
    public void processWatermark(Watermark watermark) throws Exception {
        if (held == null) {
            super.processWatermark(watermark);
        } else {
            heldWatermark = watermark;
        }
    }

    @Override
    protected void processWatermarkStatus(WatermarkStatus status, int input) throws Exception {
        if (combinedWatermark.updateStatus(input, status.isIdle())) {
            processWatermark(new Watermark(combinedWatermark.getCombinedWatermark()));
        }
        announceStatus();
    }

    @Override
    public void endInput(int input) throws Exception {
        if (input == 1 && held != null) {
            held.release(this::gather);
            held = null;
            if (heldWatermark != null) {
                processWatermark(heldWatermark);
            }
            announceStatus();
        }
    }

    private void announceStatus() throws Exception {
        if (held == null) {
            processWatermarkStatus(combinedWatermark.isIdle() ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
        }
    }
}
