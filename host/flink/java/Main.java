package rillgate.flink;

import java.io.IOException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** What `flink run` starts. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            throw new IllegalArgumentException("a Rillgate job takes no arguments; put Flink's options"
                    + " before the jar, and change the job with `rillgate flink package --set`");
        }
        var environment = StreamExecutionEnvironment.getExecutionEnvironment();
        build(environment);
        environment.execute();
    }

    /** Adds the jar's job to {@code environment}. */
    public static void build(StreamExecutionEnvironment environment) throws IOException {
        Submission job = Submission.of(Resources.read("rillgate/plan.json"));
        boolean isBatch = Options.apply(environment, job.layout());
        new Graph(environment, job, isBatch).build();
    }
}
