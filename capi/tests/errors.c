/* Every edit from C, and bad arguments, which come back as values. */
#include <assert.h>
#include <polyloom.h>
#include <stdio.h>
#include <string.h>

/* The program's own isl must not clash with the library's. */
int isl_ctx_alloc(void) { return 0; }

static void fails(PolyloomError *error, PolyloomErrorKind kind, const char *part)
{
    assert(polyloom_error_kind(error) == kind);
    assert(strstr(polyloom_error_message(error), part));
    polyloom_error_free(error);
}

int main(void)
{
    const PolyloomErrorKind invalid = POLYLOOM_ERROR_KIND_INVALID;
    PolyloomModule *module = NULL;
    PolyloomModel *model = NULL;
    PolyloomOptions vax = {.target = "vax"};
    char *text;
    fails(polyloom_optimize(NULL, NULL, &module), invalid, "`source` is null");
    fails(polyloom_optimize("", NULL, NULL), invalid, "`out` is null");
    fails(polyloom_optimize("\xff", NULL, &module), invalid, "not UTF-8");
    fails(polyloom_optimize("", &vax, &module), invalid, "the targets are");
    fails(polyloom_optimize("func", NULL, &module), invalid, "expected");
    fails(polyloom_model_from_jscop("{}", &model), invalid, "context: the key is missing");
    fails(polyloom_model_reverse(NULL, "S", 0), invalid, "`model` is null");
    assert(!module && !model && !polyloom_module_nest(NULL, 0));

    const char *a[] = {"{ S[i, j] -> A[i, j] }", NULL}, *next[] = {"{ T[i] -> A[i + 1, 0] }", NULL};
    PolyloomStatement statements[] = {
        {"{ S[i, j] : 0 <= i, j < 8 }", "{ S[i, j] -> [0, i, j] }", NULL, a},
        {"{ T[i] : 0 <= i < 7 }", "{ T[i] -> [1, i] }", next, NULL},
    };
    assert(!polyloom_model_new("{ : }", statements, 2, &model));
    fails(polyloom_model_fuse(model, "S", "T", 0), POLYLOOM_ERROR_KIND_ILLEGAL, "S[1, 0] must run before T[0]");
    assert(!polyloom_model_shift(model, "T", 0, 1));
    assert(!polyloom_model_fuse(model, "S", "T", 0));
    assert(!polyloom_model_distribute(model, "S", 0));
    assert(!polyloom_model_interchange(model, "S", 0, 1));
    assert(!polyloom_model_reverse(model, "S", 1));
    assert(!polyloom_model_schedules(model, &text));
    assert(!strcmp(text, "{ S[i, j] -> [0, j, -i] }\n{ T[i] -> [1, 1 + i, 0] }\n"));
    polyloom_string_free(text);
    assert(!polyloom_model_unroll(model, "T", 0, 7));
    assert(!polyloom_model_optimize(model, NULL));
    polyloom_model_free(model);
    puts("ok");
}
