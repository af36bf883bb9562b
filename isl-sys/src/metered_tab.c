/* isl's simplex tableau, with its work charged to the budget of operations.
 *
 * isl counts a pivot as one operation, like an allocation, though on a large tableau or with
 * numbers past 32 bits it takes a thousand times as long. A budget would then not bound the time.
 */

/* In the pivot, `tab` is the tableau. In the prototype, which the macro also rewrites, it is this. */
typedef struct isl_tab *tab;
#define isl_ctx_next_operation(ctx) polyloom_isl_start_pivot(ctx, tab)
#define isl_seq_normalize polyloom_isl_normalize_row

#include <isl_tab.c>

#undef isl_ctx_next_operation
#undef isl_seq_normalize
int isl_ctx_next_operation(isl_ctx *ctx);
void isl_seq_normalize(isl_ctx *ctx, isl_int *row, unsigned length);

/* What takes about as long as an average operation. */
#define ENTRIES_PER_OPERATION 96
#define OPERATIONS_PER_BIG_NUMBER 6

/* If this uses the budget up, the next operation fails. */
static void charge(isl_ctx *ctx, unsigned long operations)
{
	unsigned long limit = ctx->max_operations;

	if (!limit)
		ctx->operations += operations;
	else if (ctx->operations < limit)
		ctx->operations += operations < limit - ctx->operations ?
			operations : limit - ctx->operations;
}

int polyloom_isl_start_pivot(isl_ctx *ctx, struct isl_tab *tableau)
{
	charge(ctx, (unsigned long) tableau->n_row * tableau->n_col / ENTRIES_PER_OPERATION);
	return isl_ctx_next_operation(ctx);
}

/* isl calls this on each row that it adds, and on each that a pivot leaves with a denominator. */
void polyloom_isl_normalize_row(isl_ctx *ctx, isl_int *row, unsigned length)
{
	unsigned long big = 0;

	for (unsigned i = 0; i < length; ++i)
		big += isl_sioimath_is_big(*row[i]);
	if (big)
		charge(ctx, big * OPERATIONS_PER_BIG_NUMBER);
	isl_seq_normalize(ctx, row, length);
}
