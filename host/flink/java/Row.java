package rillgate.flink;

/**
 * A record on its way to one input of a node. Its key is empty unless the edge is keyed.
 *
 * <p>On its way to a sink's connector, the key is a file's partition and the value an entry.
 */
record Row(int input, String key, byte[] value, long time) {}
