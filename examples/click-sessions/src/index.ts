// Groups each user's clicks into sessions, which a pause of `gap` or more ends.

import { operator, SettingError, t, type Infer } from "rillgate-sdk";

const Click = t.object({ page: t.string });

const Session = t.object({
  start: t.integer,
  end: t.integer,
  clicks: t.integer,
  landing: t.string,
  exit: t.string,
});
type Session = Infer<typeof Session>;

export default operator((setup) => {
  const { gap } = setup.config(t.object({ gap: t.duration }));
  if (gap === 0) throw new SettingError("gap", "the gap must be positive");

  // Clicks come out of order, so a user can have several sessions open.
  const open = setup.valueState("open", t.array(Session));
  const late = setup.output("late");

  setup.input(Click).onRecord(({ page }, cx) => {
    const { time } = cx;
    if (time <= cx.watermark) return late.forward();

    let joined: Session = { start: time, end: time, clicks: 1, landing: page, exit: page };
    const others: Session[] = [];
    for (const session of open.get() ?? []) {
      if (session.start - gap < time && time < session.end + gap) {
        joined = merge(session, joined);
        cx.deleteTimer("event", session.end + gap);
      } else {
        others.push(session);
      }
    }
    open.set([...others, joined]);
    cx.setTimer("event", joined.end + gap);
  });

  setup.onTimer(({ time }, cx) => {
    const others: Session[] = [];
    for (const session of open.take() ?? []) {
      if (session.end + gap <= time) cx.emit(report(cx.key, session));
      else others.push(session);
    }
    if (others.length === 0) return;
    open.set(others);
    // Their timers are too early if the job has resumed with a longer gap.
    for (const session of others) cx.setTimer("event", session.end + gap);
  });
});

function merge(one: Session, other: Session): Session {
  const { start, landing } = one.start <= other.start ? one : other;
  const { end, exit } = one.end > other.end ? one : other;
  return { start, end, clicks: one.clicks + other.clicks, landing, exit };
}

function report(user: unknown, { start, end, clicks, landing, exit }: Session): object {
  const seconds = (end - start) / 1000;
  return { user, start: new Date(start).toISOString(), seconds, clicks, landing, exit };
}
