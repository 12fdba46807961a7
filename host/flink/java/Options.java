package rillgate.flink;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Merges a job's settings with Flink's configuration. */
final class Options {
    /** Older names, which many a cluster's configuration still uses. */
    private static final Map<String, String> ALIASES = Map.of(
            "execution.checkpointing.dir", "state.checkpoints.dir",
            "execution.checkpointing.incremental", "state.backend.incremental",
            "execution.checkpointing.num-retained", "state.checkpoints.num-retained",
            "restart-strategy.type", "restart-strategy",
            "state.backend.type", "state.backend");

    private Options() {}

    /** Returns whether the job runs in batch mode. */
    static boolean apply(StreamExecutionEnvironment environment, Layout layout) {
        Map<String, String> given = environment.getConfiguration().toMap();
        var options = new HashMap<>(layout.options().defaults());
        options.put(PipelineOptions.NAME.key(), layout.name());
        options.keySet().removeIf(name -> given.containsKey(name) || given.containsKey(ALIASES.get(name)));
        options.putAll(layout.options().stated());

        Configuration configuration = Configuration.fromMap(options);
        // A distribution says 1, so only a greater number shows that someone has chosen it.
        if (layout.parallelism() != null && environment.getConfiguration().get(CoreOptions.DEFAULT_PARALLELISM) <= 1) {
            configuration.set(CoreOptions.DEFAULT_PARALLELISM, layout.parallelism());
        }
        configuration.set(PipelineOptions.OBJECT_REUSE, true);
        boolean isBatch = isBatch(environment.getConfiguration().get(ExecutionOptions.RUNTIME_MODE), layout);
        configuration.set(ExecutionOptions.RUNTIME_MODE,
                isBatch ? RuntimeExecutionMode.BATCH : RuntimeExecutionMode.STREAMING);
        // Batch mode would sort by key, and keep the state of one key at a time. A call has many.
        configuration.set(ExecutionOptions.SORT_INPUTS, false);
        configuration.set(ExecutionOptions.USE_BATCH_STATE_BACKEND, false);
        // It would also deal out keys by their size, and not by their key groups.
        configuration.set(BatchExecutionOptions.ADAPTIVE_AUTO_PARALLELISM_ENABLED, false);
        environment.configure(configuration);
        return isBatch;
    }

    private static boolean isBatch(RuntimeExecutionMode mode, Layout layout) {
        var endless = layout.nodes().stream().filter(node -> !node.bounded()).findFirst();
        if (mode == RuntimeExecutionMode.BATCH && endless.isPresent()) {
            throw new JobFailure(
                    "the source `" + endless.get().name() + "` has no end, so the job cannot run in batch mode");
        }
        var transactional = layout.nodes().stream().filter(Options::holdsTransactions).findFirst();
        if (mode == RuntimeExecutionMode.BATCH && transactional.isPresent()) {
            throw new JobFailure("in batch mode, the transaction of the sink `" + transactional.get().name()
                    + "` could time out and lose its output; use streaming mode, or `delivery = \"at-least-once\"`");
        }
        return mode != RuntimeExecutionMode.STREAMING && endless.isEmpty() && transactional.isEmpty();
    }

    private static boolean holdsTransactions(Layout.Node node) {
        return node.sink() != null && node.sink().kafka() != null && !node.sink().kafka().atLeastOnce();
    }
}
