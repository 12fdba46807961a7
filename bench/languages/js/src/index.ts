// The `running` workload: each bidder's count and sum of prices, written at every tenth bid.

import { operator, t } from "rillgate-sdk";

const Bid = t.object({ bidder: t.integer, price: t.integer });
const Totals = t.object({ count: t.integer, sum: t.integer });

export default operator((setup) => {
  const state = setup.valueState("totals", Totals);

  setup.input(Bid).onRecord(({ bidder, price }, cx) => {
    const totals = state.get() ?? { count: 0, sum: 0 };
    totals.count += 1;
    totals.sum += price;
    state.set(totals);
    if (totals.count % 10 === 0) cx.emit({ bidder, count: totals.count, sum: totals.sum });
  });
});
