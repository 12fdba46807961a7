package rillgate.flink;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.UUID;

/**
 * Loads the jar's library. The JVM lets only one class loader load a path, and each job has its own.
 * So each loads a new hard link to one file, which the system then maps only once.
 */
final class NativeLibrary {
    private NativeLibrary() {}

    static void load() {
        try {
            String digest = new String(Resources.read("rillgate/library.digest"), StandardCharsets.UTF_8);
            // An interned string and a system property are the same for all class loaders.
            String property = ("rillgate.library." + digest).intern();
            synchronized (property) {
                String known = System.getProperty(property);
                Path file = known != null && Files.exists(Paths.get(known)) ? Paths.get(known) : unpack();
                System.setProperty(property, file.toString());
                var link = Files.createLink(file.resolveSibling(UUID.randomUUID() + ".so"), file);
                try {
                    System.load(link.toString());
                } finally {
                    Files.delete(link);
                }
            }
        } catch (IOException | UnsatisfiedLinkError cause) {
            throw new JobFailure("cannot load Rillgate's native library. It needs a temporary folder that allows"
                    + " programs, and the kind of processor and a C library as new as where Rillgate was built", cause);
        }
    }

    private static Path unpack() throws IOException {
        var folder = Files.createTempDirectory("rillgate-");
        var file = Files.write(folder.resolve("library.so"), Resources.read("rillgate/library.so"));
        folder.toFile().deleteOnExit();
        file.toFile().deleteOnExit();
        return file;
    }
}
