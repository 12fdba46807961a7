package rillgate.flink;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;

/** The files of the job's jar. */
final class Resources {
    private Resources() {}

    static byte[] read(String name) throws IOException {
        try (InputStream file = Resources.class.getClassLoader().getResourceAsStream(name)) {
            if (file == null) {
                throw new FileNotFoundException("the jar lacks " + name + "; make it with `rillgate flink package`");
            }
            return file.readAllBytes();
        }
    }
}
