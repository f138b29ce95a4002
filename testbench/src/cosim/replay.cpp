// Times a Verilated design on a stimulus, as `Stimulus::replay` times ours.
// Arguments: the cycles, the file of the stimulus, and a file for the result, as the design may print.
#include <algorithm>
#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "Vtop.h"

static inline uint64_t mix(uint64_t hash, uint64_t limb);
#include "pins.h"

static inline uint64_t mix(uint64_t hash, uint64_t limb) { return ((hash << 29 | hash >> 35) ^ limb) * HASH_FACTOR; }

struct Oscillator {
    uint64_t period, wait;
    bool is_high;
};

// Makes all edges up to the next rising one of the first clock.
static inline void step(Vtop* top, std::array<Oscillator, CLOCKS>& clocks) {
    for (bool has_risen = false; !has_risen;) {
        uint64_t wait = UINT64_MAX;
        for (const Oscillator& clock : clocks) wait = std::min(wait, clock.wait);
        for (size_t index = 0; index < CLOCKS; ++index) {
            Oscillator& clock = clocks[index];
            if ((clock.wait -= wait) != 0) continue;
            clock.is_high = !clock.is_high;
            clock.wait = (clock.period + clock.is_high) / 2;
            set_clock(top, index, clock.is_high);
            has_risen |= index == 0 && clock.is_high;
        }
        top->eval();
    }
}

int main(int, char** argv) {
    // The file holds each clock's period and first edge, the inputs at power-up, and those of each cycle.
    const size_t cycles = std::strtoull(argv[1], nullptr, 10);
    std::vector<uint64_t> stimulus(2 * CLOCKS + (cycles + 1) * INPUT_LIMBS);
    FILE* file = std::fopen(argv[2], "rb");
    if (!file || std::fread(stimulus.data(), 8, stimulus.size(), file) != stimulus.size()) return 1;
    const uint64_t* in = stimulus.data();
    const auto top = std::make_unique<Vtop>();
    top->contextp()->fatalOnError(false);
    std::array<Oscillator, CLOCKS> clocks;
    for (size_t index = 0; index < CLOCKS; ++index, in += 2) {
        clocks[index] = {in[0], in[1], false};
        set_clock(top.get(), index, false);
    }
    set_inputs(top.get(), in);
    power_up(top.get());

    std::array<uint64_t, OUTPUT_LIMBS> hashes{};
    const auto start = std::chrono::steady_clock::now();
    for (size_t cycle = 0; cycle < cycles; ++cycle) {
        in += INPUT_LIMBS;
        if (ONLY_RISES) {
            set_inputs(top.get(), in);
            set_clock(top.get(), 0, false);
            top->eval();
            hash_outputs(top.get(), hashes.data());
            set_clock(top.get(), 0, true);
            top->eval();
        } else {
            if (!std::equal(in, in + INPUT_LIMBS, in - INPUT_LIMBS)) {
                set_inputs(top.get(), in);
                top->eval();
            }
            hash_outputs(top.get(), hashes.data());
            step(top.get(), clocks);
        }
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    uint64_t hash = 0;
    for (const uint64_t own : hashes) hash = mix(hash, own);
    FILE* result = std::fopen(argv[3], "w");
    return !result || std::fprintf(result, "%.9f %" PRIu64, seconds.count(), hash) < 0;
}
