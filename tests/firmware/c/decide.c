/* Counts the ticks of generated code, on the rows that rig/measure.py packs at the address ROWS. */

#include <stdio.h>

typedef float feature;
#include "systick.h"

/* What follows each row's values. */
struct expected {
    float stakes[2];
    int32_t score, action;
};

int decide(const float *row);

int main(void) {
    const struct { uint32_t fingerprint, width, count; float values[]; } *rows = (const void *)ROWS;
    const float *row = rows->values;
    unsigned long ticks = 0, most_ticks = 0, mismatches = 0;
    start_counting();
    for (uint32_t index = 0; index < rows->count; index++) {
        const struct expected *expected = (const void *)(row + rows->width);
        int action;
        uint32_t taken = ticks_of(decide, row, &action);
        ticks += taken;
        most_ticks = taken > most_ticks ? taken : most_ticks;
        mismatches += action != expected->action;
        row = (const void *)(expected + 1);
    }
    printf("ticks=%lu most_ticks=%lu mismatches=%lu\n", ticks, most_ticks, mismatches);
    return 0;
}
