package rillgate.flink;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.MapperFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.PropertyNamingStrategies;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.json.JsonMapper;

/** A job with the secrets of the process that submits it. Only the native library reads its plan. */
record Submission(byte[] plan, Layout layout) {
    static Submission of(byte[] packagedPlan) throws IOException {
        try (Peer peer = new Peer(null)) {
            ByteBuffer reply = peer.call(new Wire("job").bytes(packagedPlan));
            byte[] plan = Wire.bytes(reply);
            ObjectMapper mapper = JsonMapper.builder()
                    .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                    .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
                    .build();
            return new Submission(plan, mapper.readValue(Wire.bytes(reply), Layout.class));
        }
    }

    Seat seat(Layout.Node node) {
        var edges = new ArrayList<>(layout.edges());
        edges.removeIf(edge -> edge.from() != node.index() && edge.to() != node.index());
        return new Seat(plan, node, edges);
    }
}
