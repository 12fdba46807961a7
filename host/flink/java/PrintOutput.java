package rillgate.flink;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Writes lines to the TaskManager's standard output. Flink's own sink would put a subtask's number before each. */
record PrintOutput() implements Sink<Row> {
    @Override
    public SinkWriter<Row> createWriter(WriterInitContext context) {
        return new SinkWriter<>() {
            @Override
            public void write(Row row, SinkWriter.Context ignored) {
                System.out.writeBytes(row.value());
            }

            @Override
            public void flush(boolean isLast) {
                System.out.flush();
            }

            @Override
            public void close() {}
        };
    }
}
