/* What program.c needs of the machine that it runs on: a start, and a place for its results. */

/* The place of a word's least significant byte. */
#define LOWEST_BYTE (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 3 : 0)

#if __STDC_HOSTED__
/* The host prints the result at which a system is `done`. */
#include <stdio.h>
#include <stdlib.h>

static void report(uint32_t result) {
    static int count;
    if (++count == 4) exit(printf("%08x\n", result) < 0);
}

void work(void);
int main(void) { work(); }

#elif defined UART
/* LiteX's UART: a character, and then whether its queue is full. */
static void print(char character) {
    volatile uint32_t *uart = (volatile uint32_t *)UART;
    while (uart[1]) {}
    uart[0] = character;
}

static void report(uint32_t result) {
    for (int shift = 28; shift >= 0; shift -= 4) print("0123456789abcdef"[result >> shift & 15]);
    print('\n');
}

#else
static void report(uint32_t result) { *(volatile uint32_t *)0x10000000 = result; }
#endif

#if !__STDC_HOSTED__ && defined __riscv
__asm__(".section .init, \"ax\"\n.globl _start\n_start: lla sp, stack\nj work\n.previous");
#elif defined __or1k__
/* 0x18 in the supervision register, number 17, turns both caches on. */
__asm__(".section .init, \"ax\"\n.globl _start\n_start: l.movhi r0, 0\nl.ori r1, r0, lo(stack)\n"
        "l.mfspr r3, r0, 17\nl.ori r3, r3, 0x18\nl.mtspr r0, r3, 17\nl.j work\nl.nop\n.previous");
#endif
