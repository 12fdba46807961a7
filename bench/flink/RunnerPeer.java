import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs the Rillgate jar on the class path as {@link Peer} runs its jobs. It takes WORKLOAD BACKEND SCRATCH_DIR. */
public final class RunnerPeer {
    public static void main(String[] args) throws Exception {
        Configuration config = Peer.configure(args[0], args[1], args[2]);
        var env = new StreamExecutionEnvironment(config);
        Class.forName("rillgate.flink.Main").getMethod("build", StreamExecutionEnvironment.class).invoke(null, env);
        Peer.run(env, config, args[2], null);
    }
}
