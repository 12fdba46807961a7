package rillgate.flink;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Writes and reads the bytes that cross JNI. `wire.rs` is the other side.
 *
 * <p>A key or an entry's name is a string of one character per byte, so that Flink can compare it.
 */
final class Wire {
    private ByteBuffer buffer = ByteBuffer.allocate(256);

    Wire() {}

    Wire(String verb) {
        text(verb);
    }

    Wire flag(boolean flag) {
        room(1).put((byte) (flag ? 1 : 0));
        return this;
    }

    Wire index(int index) {
        room(Integer.BYTES).putInt(index);
        return this;
    }

    Wire number(long number) {
        room(Long.BYTES).putLong(number);
        return this;
    }

    /** Takes null too. */
    Wire bytes(byte[] bytes) {
        if (bytes == null) {
            return index(-1);
        }
        index(bytes.length).room(bytes.length).put(bytes);
        return this;
    }

    Wire text(String text) {
        return bytes(text.getBytes(StandardCharsets.UTF_8));
    }

    Wire key(String key) {
        return bytes(key == null ? null : key.getBytes(StandardCharsets.ISO_8859_1));
    }

    Wire append(Wire other) {
        room(other.size()).put(other.buffer.array(), 0, other.size());
        return this;
    }

    int size() {
        return buffer.position();
    }

    void clear() {
        buffer.clear();
    }

    byte[] toBytes() {
        return Arrays.copyOf(buffer.array(), size());
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            int needed = Math.addExact(size(), bytes);
            buffer = ByteBuffer.allocate(Math.max(needed, 2 * buffer.capacity())).put(buffer.flip());
        }
        return buffer;
    }

    static boolean flag(ByteBuffer from) {
        return from.get() != 0;
    }

    static byte[] bytes(ByteBuffer from) {
        byte[] bytes = new byte[from.getInt()];
        from.get(bytes);
        return bytes;
    }

    /** The same bytes, without a copy. */
    static ByteBuffer part(ByteBuffer from) {
        int length = from.getInt();
        ByteBuffer part = from.slice(from.position(), length);
        from.position(from.position() + length);
        return part;
    }

    static String text(ByteBuffer from) {
        return new String(bytes(from), StandardCharsets.UTF_8);
    }

    static String key(ByteBuffer from) {
        int length = from.getInt();
        int start = from.arrayOffset() + from.position();
        from.position(from.position() + length);
        return length == 0 ? "" : new String(from.array(), start, length, StandardCharsets.ISO_8859_1);
    }
}
