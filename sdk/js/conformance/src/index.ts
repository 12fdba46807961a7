// The conformance operator, as `sdk/conformance/README.md` specifies it.

import { operator, SettingError, t } from "rillgate-sdk";
import type { Clock, Context, Infer, Setup } from "rillgate-sdk";

const Config = t.object({
  greeting: t.optional(t.string),
  limit: t.optional(t.integer),
  version: t.optional(t.integer),
});

const Command = t.object({
  op: t.string,
  name: t.optional(t.string),
  text: t.optional(t.string),
  n: t.optional(t.bigint),
  flag: t.optional(t.boolean),
  ratio: t.optional(t.number),
  "card.id": t.optional(t.bigint),
});

const Rule = t.json<{ name?: string; n?: number | bigint }>();
const Euros = t.object({ euros: t.bigint });
const Cents = t.object({ cents: t.bigint });

export default operator((setup) => {
  const { greeting = "hello", limit = 10, version = 1 } = setup.config(Config);
  if (limit < 1) throw new SettingError("limit", "must be positive");

  const side = setup.output("side");
  const total = setup.valueState("total", t.bigint);
  const deposit = declareAccount(setup, version);
  const recent = setup.valueState("recent", t.bigint, { timeToLive: "1h" });
  const items = setup.listState("items", t.string);
  const tags = setup.mapState("tags", t.string, t.bigint);
  const rules = setup.broadcastState("rules", t.string, t.bigint);

  const add = (n: bigint): bigint => total.update((sum = 0n) => sum + n);

  function harm(op: string, cx: Context): void {
    add(100n);
    items.push("harm");
    tags.set("harm", 1n);
    cx.setTimer("event", 1);
    cx.count("harm");
    cx.emit(reply(cx, op, null));
  }

  setup.input(Command, { name: "commands" }).onRecord((command, cx) => {
    const { op, name = "", text = "", n = 0n, flag } = command;
    const answer = (value: unknown): void => cx.emit(reply(cx, op, value));
    switch (op) {
      case "add":
        return answer(add(n));
      case "get":
        return answer(total.get());
      case "unset":
        return total.clear();
      case "deposit":
        return answer(deposit(n));
      case "remember":
        return recent.set(n);
      case "recall":
        return answer(recent.get());
      case "push":
        return items.push(text);
      case "items":
        return answer([...items]);
      case "clear_items":
        return items.clear();
      case "put":
        return tags.set(name, n);
      case "entry":
        return answer(tags.get(name));
      case "remove":
        return tags.delete(name);
      case "entries":
        return answer(Object.fromEntries(tags));
      case "clear_entries":
        return tags.clear();
      case "rule":
        return answer(rules.get(name));
      case "rules":
        return answer(Object.fromEntries(rules));
      case "timer":
        return cx.setTimer(text as Clock, Number(n));
      case "untimer":
        return cx.deleteTimer(text as Clock, Number(n));
      case "context": {
        const watermark = cx.watermark === -Infinity ? null : cx.watermark;
        return answer({ greeting, limit, time: cx.time, watermark, now: cx.now });
      }
      case "fields":
        return answer(fieldsOf(command));
      case "at":
        return cx.emit(reply(cx, op, text), Number(n));
      case "side":
        return side.emit(reply(cx, op, text));
      case "forward":
        return (flag ? side : cx).forward();
      case "log":
        return cx.log("warn", text);
      case "count":
        return cx.count(name, n);
      case "fail":
        harm(op, cx);
        throw new Error(text);
      case "crash":
        harm(op, cx);
        return answer(n / 0n);
      default:
        throw new Error("unknown op");
    }
  });

  setup.input(Rule, { name: "rules" }).onRecord(({ name, n }) => {
    if (name === undefined) rules.clear();
    else if (n === undefined) rules.delete(name);
    else rules.set(name, BigInt(n));
  });

  setup.input(t.bytes, { name: "raw", anyOrder: true, keyOptional: true }).onRecord((bytes) => {
    add(BigInt(bytes.length));
    side.emitRaw(bytes.reverse());
  });

  setup.onTimer(({ clock, time }, cx) => {
    cx.emit(reply(cx, "fired", { clock, time, total: total.get() ?? null }));
    if (total.get() === 13n) throw new Error("unlucky");
  });
});

/** Returns a function that deposits euros and tells the account. */
function declareAccount(setup: Setup, version: number): (euros: bigint) => unknown {
  if (version === 0) {
    const account = setup.valueState("account", Euros);
    return (euros) => account.update((old) => ({ euros: (old?.euros ?? 0n) + euros }));
  }
  const account = setup.valueState("account", Cents, {
    version: 1,
    migrateFrom: { 0: (old) => ({ cents: Euros.parse(old).euros * 100n }) },
  });
  return (euros) => account.update((old) => ({ cents: (old?.cents ?? 0n) + euros * 100n }));
}

function fieldsOf(command: Infer<typeof Command>): unknown {
  const { text = null, n = null, flag = null, ratio = null, "card.id": card = null } = command;
  return { text, n, flag, ratio, card };
}

function reply(cx: Context, op: string, value: unknown): unknown {
  return { op, key: cx.key, value: value ?? null };
}
