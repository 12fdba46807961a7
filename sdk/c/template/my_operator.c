// Keeps a running total per user.

#include <rillgate.h>

typedef struct {
    const char *user;
    int64_t amount;
} Payment;

typedef struct {
    const char *user;
    int64_t total;
} Total;

static const rg_type PAYMENT =
    RG_STRUCT(Payment, RG_FIELD(Payment, user), RG_FIELD(Payment, amount));
static const rg_type TOTAL = RG_STRUCT(Total, RG_FIELD(Total, user), RG_FIELD(Total, total));

static rg_value *totals;

static void on_payment(const void *record) {
    const Payment *payment = record;
    if (payment->amount < 0) {
        rg_fail("the amount is negative");
        return;
    }
    int64_t total;
    rg_value_get(totals, &total);
    total += payment->amount;
    rg_value_set(totals, &total);
    rg_emit(RG_MAIN, &TOTAL, &(Total){payment->user, total});
}

void rg_open(void) {
    rg_input(.type = &PAYMENT, .process = on_payment);
    totals = rg_value_state(.name = "total", .type = &rg_type_int64);
}
