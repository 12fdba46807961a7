package rillgate.flink;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.util.FlinkRuntimeException;

/** Runs a component: gives it rows and due timers, and passes a watermark on once its timers have fired. */
class ComponentOperator extends BatchingOperator {
    private static final long END = Long.MAX_VALUE;
    private static final long serialVersionUID = 1;

    transient StateService state;
    private transient StoredWatermark storedWatermark;
    private transient long watermark;
    private transient long announced;
    /** Whether Flink has said that time has ended, although a source without an end feeds this node. */
    private transient boolean hasFalseEnd;
    private transient boolean hasInputEnded;

    ComponentOperator(Seat seat) {
        super(seat);
    }

    @Override
    Peer openPeer() throws IOException {
        state = new StateService(this);
        return Peer.open(seat.opening("operator").bytes(Resources.read(seat.node().component())), state);
    }

    @Override
    public void open() throws Exception {
        super.open();
        state.open(peer, seat.isKeyed());
        announced = Long.MIN_VALUE;
        storedWatermark = seat.isKeyed() ? new StoredWatermark(this) : null;
        watermark = seat.isKeyed() ? storedWatermark.read() : Long.MIN_VALUE;
    }

    @Override
    void gather(Row row) throws Exception {
        if (hasFalseEnd && row.time() != Long.MIN_VALUE) {
            throw new FlinkRuntimeException("`" + seat.node().name() + "` restarts to get its watermark moving again:"
                    + " Flink ended it when one input had finished and the others were idle");
        }
        super.gather(row);
    }

    @Override
    void handle(int input, Wire rows) throws Exception {
        run(request("process").index(input).append(rows));
        fireByEvents();
    }

    /** Takes due timers of one clock, each a key and a time. */
    void fire(boolean areByEvents, Wire timers) {
        run(request("fire").flag(areByEvents).append(timers));
    }

    private Wire request(String verb) {
        return new Wire(verb).number(watermark).number(now());
    }

    private void run(Wire request) {
        for (Wire next = request; next != null; ) {
            ByteBuffer reply = peer.call(next);
            state.forgetCursors();
            outlets.passOn(reply);
            next = Wire.flag(reply) ? new Wire("go on") : null;
        }
    }

    @Override
    void tick() throws Exception {
        flush();
        fireByClock(now());
    }

    /** An input without time may outlast the last watermark, and a timer for the end awaits it. */
    private void fireByEvents() throws Exception {
        state.eventTimers.fireDue(hasInputEnded ? END : Math.min(watermark, END - 1));
    }

    private void fireByClock(long until) throws Exception {
        do {
            fireByEvents();
        } while (state.clockTimers.fireDue(until));
    }

    @Override
    public void processWatermark(Watermark given) throws Exception {
        flush();
        if (given.getTimestamp() == END && seat.node().endlessTime()) {
            // A drain goes on to finish().
            hasFalseEnd = true;
            return;
        }
        watermark = Math.max(watermark, given.getTimestamp());
        fireByEvents();
        // What the last timers emit at the end of input must not be late.
        if (watermark != END || !seat.node().bounded() && state.eventTimers.isEmpty()) {
            announce();
        }
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        flush();
        output.emitWatermarkStatus(status);
    }

    private void announce() {
        if (watermark > announced) {
            announced = watermark;
            output.emitWatermark(new Watermark(watermark));
        }
    }

    @Override
    public void finish() throws Exception {
        flush();
        watermark = END;
        hasInputEnded = true;
        fireByEvents();
        state.clockTimers.refuseMore();
        fireByClock(END);
        output.emitWatermarkStatus(WatermarkStatus.ACTIVE);
        announce();
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        state.dropExpired();
        if (storedWatermark != null) {
            storedWatermark.write(watermark);
        }
    }
}
