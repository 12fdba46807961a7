package rillgate.flink;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** A failure that a restart would only repeat, such as a bad record. */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
final class JobFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    JobFailure(String message) {
        super(message);
    }

    JobFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
