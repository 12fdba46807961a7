package rillgate.flink;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.util.ExceptionUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;

/** Lets a test drive an operator on Flink's state. Each line of input is a request, and gets one line. */
public final class Rehearsal {
    private static final ObjectMapper JSON = new ObjectMapper();

    private RehearsalStage stage;

    private Rehearsal() {}

    public static void main(String[] arguments) throws Exception {
        var replies = new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);
        System.setOut(System.err);
        StringBuffer log = listenToLog();
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var rehearsal = new Rehearsal();
        for (String line; (line = requests.readLine()) != null; log.setLength(0)) {
            ObjectNode reply = JSON.createObjectNode();
            try {
                rehearsal.serve(JSON.readTree(line), reply);
            } catch (Exception failure) {
                reply.put("failure", ExceptionUtils.stringifyException(failure));
            }
            replies.println(reply.put("log", log.toString()));
        }
        System.exit(0);
    }

    private static StringBuffer listenToLog() {
        var text = new StringWriter();
        var appender = WriterAppender.newBuilder().setName("rehearsal").setTarget(text).build();
        appender.start();
        var logger = (Logger) LogManager.getLogger("rillgate");
        logger.addAppender(appender);
        logger.setAdditive(false);
        logger.setLevel(Level.DEBUG);
        return text.getBuffer();
    }

    private void serve(JsonNode request, ObjectNode reply) throws Exception {
        String verb = request.get("verb").asText();
        switch (verb) {
            case "open", "restore" -> {
                // While the old one is open, the new one finds its machine code.
                try (RehearsalStage old = stage) {
                    stage = new RehearsalStage(request, verb.equals("restore") ? old.snapshot() : null);
                }
            }
            case "send" -> stage.send(request);
            case "advance" -> stage.advance(request.get("watermark").asLong(), request.get("now").asLong());
            case "read" -> stage.read(request.get("key").asText(), reply);
            case "panic" -> stage.sendHalfARequest();
            default -> throw new IllegalArgumentException(verb);
        }
        stage.takeEffects(reply);
    }
}
