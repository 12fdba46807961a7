package rillgate.flink;

import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Queue;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/** A plan's operator in Flink's own test harness, on RocksDB and with clocks that stand still. */
final class RehearsalStage implements Closeable {
    private final Seat seat;
    private final ComponentOperator operator;
    private final OneInputStreamOperatorTestHarness<Row, Row> harness;

    RehearsalStage(JsonNode request, OperatorSubtaskState snapshot) throws Exception {
        Submission job = Submission.of(bytes(request.get("plan").asText()));
        seat = job.seat(job.layout().nodes().get(request.get("node").asInt()));
        operator = new ComponentOperator(seat);
        harness = seat.isKeyed()
                ? new KeyedOneInputStreamOperatorTestHarness<>(operator, Row::key, Types.STRING, 8, 1, 0)
                : new OneInputStreamOperatorTestHarness<>(operator);
        harness.setStateBackend(new EmbeddedRocksDBStateBackend());
        harness.setup(RowSerializer.INSTANCE);
        setClock(request.get("now").asLong());
        harness.initializeState(snapshot);
        harness.open();
    }

    OperatorSubtaskState snapshot() throws Exception {
        harness.prepareSnapshotPreBarrier(1);
        return harness.snapshot(1, 0);
    }

    void send(JsonNode request) throws Exception {
        int input = request.get("input").asInt();
        for (JsonNode row : request.get("rows")) {
            String key = asKey(row.get(0).asText());
            harness.processElement(new Row(input, key, bytes(row.get(1).asText()), row.get(2).asLong()), 0);
        }
        operator.flush();
    }

    void advance(long watermark, long now) throws Exception {
        setClock(now);
        harness.processWatermark(watermark);
        operator.tick();
        if (watermark == Long.MAX_VALUE) {
            operator.finish();
        }
    }

    /** Makes the native library read past the end of its bytes. */
    void sendHalfARequest() {
        operator.peer.call(new Wire("process"));
    }

    void read(String text, ObjectNode reply) throws Exception {
        String key = asKey(text);
        var stored = operator.getOperatorStateBackend().getBroadcastState(Shelf.mapOf(StateService.DESCRIPTION));
        reply.put("description", text(stored.get(StateService.DESCRIPTION)));
        ArrayNode states = reply.putArray("states");
        ArrayNode timers = reply.putArray("timers");
        if (!seat.isKeyed()) {
            return;
        }
        operator.setCurrentKey(key);
        for (Shelf shelf : operator.state.shelves) {
            ArrayNode entries = states.addArray();
            shelf.entries().forEachRemaining(entry -> entries.addArray()
                    .add(entry.name() == null ? "null" : text(entry.name().getBytes(StandardCharsets.ISO_8859_1)))
                    .add(text(entry.value())));
        }
        for (Timers clock : new Timers[] {operator.state.eventTimers, operator.state.clockTimers}) {
            ArrayNode times = timers.addArray();
            clock.service.forEachEventTimeTimer((namespace, time) -> {
                if (operator.getCurrentKey().equals(key)) {
                    times.add(time);
                }
            });
        }
    }

    void takeEffects(ObjectNode reply) {
        ArrayNode rows = reply.putArray("rows");
        for (Layout.Edge edge : seat.outputs()) {
            Queue<StreamRecord<Row>> sent = harness.getSideOutput(edge.tag());
            while (sent != null && !sent.isEmpty()) {
                Row row = sent.remove().getValue();
                rows.addArray().add(edge.index()).add(text(row.value())).add(row.time());
            }
        }
        ObjectNode counts = reply.putObject("counts");
        harness.getEnvironment().getAccumulatorRegistry().getUserMap().forEach((name, count) -> {
            counts.put(name, (Long) count.getLocalValue());
            count.resetLocal();
        });
    }

    @Override
    public void close() throws IOException {
        try {
            // The harness would call finish(), which fires all timers.
            operator.close();
            harness.getEnvironment().close();
        } catch (Exception failure) {
            throw new IOException(failure);
        }
    }

    private void setClock(long now) throws Exception {
        harness.setStateTtlProcessingTime(now);
        harness.setProcessingTime(now);
    }

    private static String asKey(String text) {
        return new String(bytes(text), StandardCharsets.ISO_8859_1);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
