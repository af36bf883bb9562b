/* Both levels of the library, from C:
 *
 *     capi/install.sh ~/.local
 *     cc examples/embed.c $(PKG_CONFIG_PATH=~/.local/lib/pkgconfig pkg-config --cflags --libs polyloom)
 *     LD_LIBRARY_PATH=~/.local/lib ./a.out
 */
#include <polyloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char TRANSPOSE[] =
    "func @transpose(%n: i64, %A: ptr, %B: ptr) {\n"
    "entry:          jump rows(0)\n"
    "rows(%i: i64):  %more = slt %i, %n; branch %more, cells(0), exit\n"
    "cells(%j: i64): %go = slt %j, %n; branch %go, body, next\n"
    "body:           %x = load f64 %A[%j * %n + %i]; store %x, %B[%i * %n + %j]\n"
    "                %j1 = add nsw %j, 1; jump cells(%j1)\n"
    "next:           %i1 = add nsw %i, 1; jump rows(%i1)\n"
    "exit:           return\n"
    "}\n";

static void check(PolyloomError *error)
{
    if (error) {
        fprintf(stderr, "%s\n", polyloom_error_message(error));
        exit(1);
    }
}

static void optimize_ir(void)
{
    static const char *const verdicts[] = {"optimized", "unchanged", "rejected"};
    PolyloomOptions options = {.target = "avx2", .threads = true};
    PolyloomModule *module;
    const PolyloomNest *nest;
    char *code;
    check(polyloom_optimize(TRANSPOSE, &options, &module));
    for (size_t i = 0; (nest = polyloom_module_nest(module, i)); i++)
        printf("%s: %s (%s)\n", nest->function, verdicts[nest->verdict], nest->transforms);
    check(polyloom_module_c(module, &code));
    printf("%zu bytes of C\n\n", strlen(code));
    polyloom_string_free(code);
    polyloom_module_free(module);
}

static void edit_schedule(void)
{
    const char *reads[] = {"{ S[i, j] -> A[i - 1, j] }", "{ S[i, j] -> A[i, j - 1] }", NULL};
    const char *writes[] = {"{ S[i, j] -> A[i, j] }", NULL};
    PolyloomStatement sweep = {"[n] -> { S[i, j] : 0 < i, j < n }", "{ S[i, j] -> [i, j] }", reads, writes};
    PolyloomModel *model;
    char *loops;
    check(polyloom_model_new("[n] -> { : n > 1 }", &sweep, 1, &model));

    PolyloomError *refusal = polyloom_model_parallelize(model, "S", 1);
    printf("refused: %s\n\n", polyloom_error_message(refusal));
    polyloom_error_free(refusal);

    /* The points of one diagonal are independent. */
    check(polyloom_model_skew(model, "S", 1, 0, 1));
    check(polyloom_model_interchange(model, "S", 0, 1));
    check(polyloom_model_parallelize(model, "S", 1));
    check(polyloom_model_c(model, &loops));
    fputs(loops, stdout);
    polyloom_string_free(loops);
    polyloom_model_free(model);
}

int main(void)
{
    optimize_ir();
    edit_schedule();
}
