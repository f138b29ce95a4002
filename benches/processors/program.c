/* An endless program that needs no multiplier. Each NUMBER gives other code: its own sizes, constants and order. */

#include <stdint.h>

#include "machine.h"

enum { COUNT = 24 + NUMBER % 17, LIMIT = 200 + 9 * NUMBER };

static uint32_t state = 0x9e3779b9u * (NUMBER + 1);
static uint32_t numbers[COUNT];
static uint8_t is_composite[LIMIT];

static uint32_t draw(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static uint32_t sort(void) {
    for (int count = 0; count < COUNT; count++) {
        uint32_t number = draw();
        int place = count;
        for (; place > 0 && numbers[place - 1] > number; place--) numbers[place] = numbers[place - 1];
        numbers[place] = number;
    }
    return numbers[COUNT / 2];
}

static uint32_t crc(void) {
    uint32_t sum = draw();
    for (const uint8_t *byte = (const uint8_t *)numbers; byte < (const uint8_t *)(numbers + COUNT / 2); byte++) {
        sum ^= *(const uint8_t *)((uintptr_t)byte ^ LOWEST_BYTE);
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xedb88320u : 0);
    }
    return sum;
}

static uint32_t sieve(void) {
    uint32_t sum = 0;
    for (int number = 2; number < LIMIT; number++) {
        if (is_composite[number]) continue;
        sum += number;
        for (int multiple = number + number; multiple < LIMIT; multiple += number) is_composite[multiple] = 1;
    }
    return sum;
}

static uint32_t gcd(void) {
    uint32_t sum = 0;
    for (int round = 0; round < COUNT; round++) {
        uint32_t a = draw() >> 24 | 1, b = draw() >> 24 | 1;
        while (a != b) {
            if (a > b) a -= b;
            else b -= a;
        }
        sum += a;
    }
    return sum;
}

void work(void) {
    static uint32_t (*const parts[])(void) = {sort, crc, sieve, gcd};
    for (uint32_t part = NUMBER, sum = 0;; part++) {
        sum = (sum << 1 | sum >> 31) ^ parts[part % 4]();
        report(sum);
    }
}
