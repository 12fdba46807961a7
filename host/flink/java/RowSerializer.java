package rillgate.flink;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/** The stored format of a {@link Row}. Snapshots also hold the name of its {@link Snapshot} class. */
final class RowSerializer extends TypeSerializerSingleton<Row> {
    static final RowSerializer INSTANCE = new RowSerializer();
    private static final long serialVersionUID = 1;

    @Override
    public void serialize(Row row, DataOutputView out) throws IOException {
        out.writeByte(row.input());
        StringValue.writeString(row.key(), out);
        out.writeLong(row.time());
        out.writeInt(row.value().length);
        out.write(row.value());
    }

    @Override
    public Row deserialize(DataInputView in) throws IOException {
        int input = in.readUnsignedByte();
        String key = StringValue.readString(in);
        long time = in.readLong();
        byte[] value = new byte[in.readInt()];
        in.readFully(value);
        return new Row(input, key, value, time);
    }

    @Override
    public Row deserialize(Row reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
        serialize(deserialize(in), out);
    }

    @Override
    public Row copy(Row row) {
        return row;
    }

    @Override
    public Row copy(Row row, Row reuse) {
        return row;
    }

    @Override
    public boolean isImmutableType() {
        return true;
    }

    @Override
    public Row createInstance() {
        return new Row(0, "", new byte[0], 0);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public TypeSerializerSnapshot<Row> snapshotConfiguration() {
        return new Snapshot();
    }

    public static final class Snapshot extends SimpleTypeSerializerSnapshot<Row> {
        public Snapshot() {
            super(() -> INSTANCE);
        }
    }
}
