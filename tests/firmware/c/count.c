/* Counts the ticks of a peer's decisions. rows.h declares `feature`, ROWS, `rows` and `actions`. */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "rows.h"
#include "systick.h"

bool peer_load(void);
int peer_decide(const feature *row);

int main(void) {
    start_counting();
    if (!peer_load()) return 1;

    unsigned long ticks = 0, mismatches = 0;
    for (int row = 0; row < ROWS; row++) {
        int action;
        ticks += ticks_of(peer_decide, rows[row], &action);
        mismatches += action != actions[row];
    }
    printf("ticks=%lu mismatches=%lu\n", ticks, mismatches);
    return 0;
}
