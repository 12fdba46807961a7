// The `running` workload: each bidder's count and sum of prices, written at every tenth bid.

#include <rillgate.h>

typedef struct {
    int64_t bidder, price;
} Bid;

typedef struct {
    int64_t count, sum;
} Totals;

typedef struct {
    int64_t bidder, count, sum;
} Report;

static const rg_type BID = RG_STRUCT(Bid, RG_FIELD(Bid, bidder), RG_FIELD(Bid, price));
static const rg_type TOTALS = RG_STRUCT(Totals, RG_FIELD(Totals, count), RG_FIELD(Totals, sum));
static const rg_type REPORT =
    RG_STRUCT(Report, RG_FIELD(Report, bidder), RG_FIELD(Report, count), RG_FIELD(Report, sum));

static rg_value *state;

static void on_bid(const void *record) {
    const Bid *bid = record;
    Totals totals;
    rg_value_get(state, &totals);
    totals.count += 1;
    totals.sum += bid->price;
    rg_value_set(state, &totals);
    if (totals.count % 10 == 0) {
        rg_emit(RG_MAIN, &REPORT, &(Report){bid->bidder, totals.count, totals.sum});
    }
}

void rg_open(void) {
    rg_input(.type = &BID, .process = on_bid);
    state = rg_value_state(.name = "totals", .type = &TOTALS);
}
