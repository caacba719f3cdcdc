/* Counts the SysTick ticks of a decision, as src/bin/measure.rs does. Declare `feature` first. */

#include <stdint.h>

#define SYSTICK ((volatile struct { uint32_t control, reload, current; } *)0xE000E010)
#define SYSTICK_MASK 0xFFFFFFu
#define RUN_FROM_CORE_CLOCK 5u

static void start_counting(void) {
    SYSTICK->reload = SYSTICK_MASK;
    SYSTICK->current = 0;
    SYSTICK->control = RUN_FROM_CORE_CLOCK;
}

static int decide_nothing(const feature *row) {
    (void)row;
    return 0;
}

__attribute__((noipa)) static uint32_t timed(int (*decide)(const feature *), const feature *row,
                                             int *action) {
    uint32_t start = SYSTICK->current;
    *action = decide(row);
    return (start - SYSTICK->current) & SYSTICK_MASK;
}

/* The ticks that a decision takes beyond an empty call. */
static uint32_t ticks_of(int (*decide)(const feature *), const feature *row, int *action) {
    uint32_t idle = timed(decide_nothing, row, action), busy = timed(decide, row, action);
    return busy > idle ? busy - idle : 0;
}
