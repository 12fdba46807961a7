import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * The Flink SQL baseline. It takes QUERY BACKEND SCRATCH_DIR SQL_DIR EVENTS_DIR OUT_DIR FORMAT, runs
 * SQL_DIR/QUERY.sql on the tables of SQL_DIR/tables.sql, and reports as {@link Peer} does.
 */
public final class SqlPeer {
    private static final Map<String, String> TABLE_SETTINGS = Map.of(
            "table.local-time-zone", "UTC",
            "table.exec.mini-batch.enabled", "true",
            "table.exec.mini-batch.allow-latency", "2s",
            "table.exec.mini-batch.size", "50000");

    /** Flink SQL has no function for this that keeps the milliseconds. */
    public static final class EpochMillis extends ScalarFunction {
        public long eval(@DataTypeHint(value = "TIMESTAMP(3)", bridgedTo = TimestampData.class) TimestampData time) {
            return time.getMillisecond();
        }
    }

    public static void main(String[] args) throws Exception {
        String query = args[0], scratch = args[2], events = args[4], out = args[5], format = args[6];
        Path sql = Path.of(args[3]);
        Configuration config = Configuration.fromMap(TABLE_SETTINGS);
        config.addAll(Peer.configure(query, args[1], scratch));
        var env = new StreamExecutionEnvironment(config);
        var tables = StreamTableEnvironment.create(env);
        tables.getConfig().addConfiguration(config);
        tables.createTemporarySystemFunction("EPOCH_MILLIS", EpochMillis.class);
        for (String statement : Files.readString(sql.resolve("tables.sql")).strip().split(";")) {
            tables.executeSql(statement.replace("${events}", events));
        }
        var sink = TableDescriptor.forConnector("filesystem")
                .format(format)
                .option("path", out)
                // Publishes about as often as it checkpoints. The default waits half an hour.
                .option("sink.rolling-policy.rollover-interval", "5s")
                .option("sink.rolling-policy.check-interval", "1s")
                .build();
        var result = tables.sqlQuery(Files.readString(sql.resolve(query + ".sql")));
        tables.createStatementSet().add(result.insertInto(sink)).attachAsDataStream();
        Peer.run(env, config, scratch, null);
    }
}
