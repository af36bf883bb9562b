/* Counters that isl keeps in its context, but has no public way to reach. */

#include <isl_ctx_private.h>

unsigned long polyloom_isl_get_operations(isl_ctx *ctx)
{
	return ctx->operations;
}

void polyloom_isl_set_operations(isl_ctx *ctx, unsigned long operations)
{
	ctx->operations = operations;
}

int polyloom_isl_get_references(isl_ctx *ctx)
{
	return ctx->ref;
}
