/* Monthly cash flows of a loan book in integer cents. */
#include "bench.h"

typedef struct { int64_t balance, rate, payment; } Loan;
NOINLINE void kernel(int n, int months, int64_t basis, const Loan *loan, int64_t *interest, int64_t *principal) {
    for (int t = 0; t < months; t++)
        interest[t] = principal[t] = 0;
    for (int i = 0; i < n; i++) {
        int64_t b = loan[i].balance;
        for (int t = 0; t < months; t++) {
            int64_t due = b * loan[i].rate / basis, paid = loan[i].payment - due;
            if (paid > b)
                paid = b;
            b -= paid;
            interest[t] += due;
            principal[t] += paid;
        }
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(7, 400, 10000);
    int t = bench_size(11, 6, 360);
    int b = bench_size(120000, 120000, 120000);
    int reps = bench_size(2, 10817, 2);
    int64_t *x = BENCH_NEW(int64_t, t);
    int64_t *y = BENCH_NEW(int64_t, t);
    Loan *l = BENCH_NEW(Loan, n);
    for (int i = 0; i < n; i++) {
        l[i].balance = bench_int(1000000, 50000000);
        l[i].rate = bench_int(200, 900);
        l[i].payment = l[i].balance * l[i].rate / b + l[i].balance / (2 * t);
    }
    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, t, b, l, x, y);
    bench_stop();
    for (int i = 0; i < t; i++)
        bench_record(&x[i], sizeof *x, (double)x[i]);
    for (int i = 0; i < t; i++)
        bench_record(&y[i], sizeof *y, (double)y[i]);
    return bench_report();
}
