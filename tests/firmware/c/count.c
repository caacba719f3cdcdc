/* Counts the SysTick ticks of a peer's decisions, as src/bin/measure.rs does for PairTree's.
 * rows.h declares `feature`, ROWS, `rows` and `actions`. */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "rows.h"

#define SYSTICK ((volatile struct { uint32_t control, reload, current; } *)0xE000E010)
#define SYSTICK_MASK 0xFFFFFFu
#define RUN_FROM_CORE_CLOCK 5u

bool peer_load(void);
int32_t peer_decide(const feature *row);

static int32_t decide_nothing(const feature *row) {
    (void)row;
    return 0;
}

__attribute__((noipa)) static uint32_t timed(int32_t (*decide)(const feature *), const feature *row,
                                             int32_t *action) {
    uint32_t start = SYSTICK->current;
    *action = decide(row);
    return (start - SYSTICK->current) & SYSTICK_MASK;
}

int main(void) {
    SYSTICK->reload = SYSTICK_MASK;
    SYSTICK->current = 0;
    SYSTICK->control = RUN_FROM_CORE_CLOCK;
    if (!peer_load()) return 1;

    unsigned long ticks = 0, mismatches = 0;
    for (int row = 0; row < ROWS; row++) {
        int32_t action;
        ticks -= timed(decide_nothing, rows[row], &action);
        ticks += timed(peer_decide, rows[row], &action);
        mismatches += action != actions[row];
    }
    printf("ticks=%lu mismatches=%lu\n", ticks, mismatches);
    return 0;
}
