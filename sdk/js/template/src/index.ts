// Keeps a running total per user.

import { operator, t } from "rillgate-sdk";

const Payment = t.object({ user: t.string, amount: t.integer });

export default operator((setup) => {
  const totals = setup.valueState("total", t.integer);

  setup.input(Payment).onRecord(({ user, amount }, cx) => {
    if (amount < 0) throw new Error("the amount is negative");
    const total = (totals.get() ?? 0) + amount;
    totals.set(total);
    cx.emit({ user, total });
  });
});
