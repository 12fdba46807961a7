// An operator in plain JavaScript, for what this SDK does beyond the conformance suite.

import { operator, t } from "rillgate-sdk";

const Config = t.object({ wait: t.optional(t.object({ gap: t.duration })) });
const Command = t.object({ op: t.string, n: t.optional(t.integer), any: t.optional(t.json()) });

function explode() {
  throw new RangeError("too far");
}

export default operator((setup) => {
  const config = setup.config(Config);
  const mean = setup.valueState("mean", t.number);
  const items = setup.listState("items", t.string);
  const squares = setup.mapState("squares", t.integer, t.integer);
  const rules = setup.broadcastState("rules", t.string, t.integer);

  setup.input(Command, { name: "commands" }).onRecord(({ op, n = 0, any }, cx) => {
    switch (op) {
      case "explode":
        return explode();
      case "echo":
        return cx.emit({ n, any });
      case "config":
        return cx.emit(config);
      case "divide":
        return mean.set(n / n);
      case "promise":
        return Promise.resolve();
      case "timer":
        return cx.setTimer("event", n === 0 ? Infinity : n / 2);
      case "rule":
        return rules.set("a", n);
      case "print":
        return console.log("printed", n);
      case "fill":
        for (let i = 0; i < n; i++) {
          items.push("é".repeat(60));
          squares.set(i, i * i);
        }
        return cx.emit([squares.get(3), [...squares].length, [...items].length]);
    }
  });

  setup.input(t.text, { name: "lines", keyOptional: true }).onRecord((line, cx) => {
    cx.emitRaw(line.toUpperCase());
  });

  setup.onTimer(({ time }, cx) => cx.emit([String(time), String(cx.watermark)]));
});
