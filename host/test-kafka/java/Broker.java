import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/**
 * One Kafka node on loopback. It prints a line once it serves, and ends with its standard input.
 *
 * <p>Arguments: FOLDER PORT CONTROLLER_PORT [SECURE_PORT USER PASSWORD]. The secure port takes TLS,
 * with the key and the certificate in FOLDER/broker.pem, and SCRAM-SHA-512.
 */
public final class Broker {
  private Broker() {}

  public static void main(String[] arguments) throws Exception {
    Path home = Path.of(arguments[0]);
    Properties settings = settings(home, arguments[1], arguments[2]);
    String[] users = {};
    if (arguments.length > 3) {
      secure(settings, home, arguments[3]);
      String user = "SCRAM-SHA-512=[name=%s,password=%s]".formatted(arguments[4], arguments[5]);
      users = new String[] {"--add-scram=" + user};
    }
    if (!Files.exists(home.resolve("data"))) {
      format(home, settings, users);
    }
    new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM).startup();
    System.out.println("ready");

    System.in.transferTo(OutputStream.nullOutputStream());
    try {
      Utils.delete(new File(arguments[0]));
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private static Properties settings(Path home, String port, String controllerPort) {
    String controller = "127.0.0.1:" + controllerPort;
    Properties settings = new Properties();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("log.dirs", home.resolve("data").toString());
    settings.put("listeners", "PLAINTEXT://127.0.0.1:" + port + ",CONTROLLER://" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");
    settings.put("transaction.state.log.num.partitions", "1");
    settings.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "500");
    settings.put("log.cleaner.dedupe.buffer.size", String.valueOf(8 << 20));
    // A killed node may come back only once the controller has given up on it.
    settings.put("broker.heartbeat.interval.ms", "250");
    settings.put("broker.session.timeout.ms", "4000");
    return settings;
  }

  private static void secure(Properties settings, Path home, String port) {
    settings.put("listeners", settings.get("listeners") + ",SASL_SSL://127.0.0.1:" + port);
    settings.put(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL");
    settings.put("ssl.keystore.type", "PEM");
    settings.put("ssl.keystore.location", home.resolve("broker.pem").toString());
    settings.put("sasl.enabled.mechanisms", "SCRAM-SHA-512");
    settings.put(
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config",
        "org.apache.kafka.common.security.scram.ScramLoginModule required;");
  }

  private static void format(Path home, Properties settings, String[] more) throws Exception {
    Path file = home.resolve("server.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      settings.store(out, null);
    }
    String[] command = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + file};
    String[] all = Stream.of(command, more).flatMap(Arrays::stream).toArray(String[]::new);
    if (StorageTool.execute(all, System.err) != 0) {
      throw new IllegalStateException("cannot format " + home);
    }
  }
}
