/* Starts a C program on either board. Newlib carries its output and exit status to the host. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char data_source[], data_start[], data_end[], bss_end[], stack_top[];

void initialise_monitor_handles(void);
int main(void);

static void fault(void) { _Exit(2); }

/* Newlib's exit calls this. */
void _fini(void) {}

void reset(void) {
#ifdef __ARM_FP
    volatile uint32_t *coprocessor_access = (volatile uint32_t *)0xE000ED88;
    *coprocessor_access |= 0xFu << 20;
#endif
    memcpy(data_start, data_source, (size_t)(data_end - data_start));
    memset(data_end, 0, (size_t)(bss_end - data_end));
    initialise_monitor_handles();
    exit(main());
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
