package rillgate.flink;

import java.io.Closeable;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkRuntimeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The native half of one part of a job. `peer/mod.rs` is the other side. */
final class Peer implements Closeable {
    /** Answers what a peer asks in the course of a call. */
    interface Service {
        void serve(String verb, ByteBuffer request, Wire reply) throws Exception;
    }

    private static final Logger LOG = LoggerFactory.getLogger("rillgate");
    /** Some of Flink's connectors never close what they were given. */
    private static final Cleaner CLEANER = Cleaner.create();
    private static boolean isLoaded;

    private final Callbacks callbacks;
    private final long handle;
    private final Cleaner.Cleanable release;

    Peer(Service service) {
        loadOnce();
        callbacks = new Callbacks(service);
        long created = create(callbacks);
        handle = created;
        release = CLEANER.register(this, () -> release(created));
    }

    static Peer open(Wire opening, Service service) {
        Peer peer = new Peer(service);
        try {
            peer.call(opening);
            return peer;
        } catch (RuntimeException | Error failure) {
            peer.close();
            throw failure;
        }
    }

    ByteBuffer call(Wire request) {
        ByteBuffer reply = ByteBuffer.wrap(call(handle, request.toBytes()));
        Reference.reachabilityFence(this);
        if (callbacks.failure != null) {
            ExceptionUtils.rethrow(callbacks.failure);
        }
        if (Wire.flag(reply)) {
            return reply;
        }
        throw Wire.flag(reply) ? new FlinkRuntimeException(Wire.text(reply)) : new JobFailure(Wire.text(reply));
    }

    /** Any thread may do this. It also ends a guest that is running. */
    @Override
    public void close() {
        release.clean();
    }

    /** Not in an initializer, where a failure would reach only the first who comes. */
    private static synchronized void loadOnce() {
        if (!isLoaded) {
            NativeLibrary.load();
            isLoaded = true;
        }
    }

    private static native long create(Callbacks callbacks);

    private static native byte[] call(long handle, byte[] request);

    private static native void release(long handle);

    private static final class Callbacks {
        private final Service service;
        /** It waits here, as it cannot pass through the native frames. */
        private Throwable failure;

        Callbacks(Service service) {
            this.service = service;
        }

        /** The library calls this. */
        byte[] serve(byte[] bytes) {
            try {
                ByteBuffer request = ByteBuffer.wrap(bytes);
                Wire reply = new Wire();
                String verb = Wire.text(request);
                if (verb.equals("log")) {
                    log(request.getInt(), Wire.text(request));
                } else {
                    service.serve(verb, request, reply);
                }
                return reply.toBytes();
            } catch (Throwable thrown) {
                failure = thrown;
                return null;
            }
        }

        private static void log(int level, String line) {
            switch (level) {
                case 0 -> LOG.debug("{}", line);
                case 1 -> LOG.info("{}", line);
                case 2 -> LOG.warn("{}", line);
                default -> LOG.error("{}", line);
            }
        }
    }
}
