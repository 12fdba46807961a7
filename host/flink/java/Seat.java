package rillgate.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** All that a part of the graph takes to the cluster: its node, and the edges in and out of that. */
record Seat(byte[] plan, Layout.Node node, ArrayList<Layout.Edge> edges) implements Serializable {
    /** The request that opens a peer of this kind for the node. */
    Wire opening(String kind) {
        return new Wire(kind).bytes(plan).index(node.index());
    }

    Peer open(String kind) {
        return Peer.open(opening(kind), null);
    }

    List<Layout.Edge> inputs() {
        return edges.stream().filter(edge -> edge.to() == node.index()).toList();
    }

    List<Layout.Edge> outputs() {
        return edges.stream().filter(edge -> edge.from() == node.index()).toList();
    }

    boolean isKeyed() {
        return inputs().stream().anyMatch(edge -> edge.spread() == Layout.Spread.KEYED);
    }
}
