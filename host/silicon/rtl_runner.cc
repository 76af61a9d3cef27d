// The clock loop. rtl.py appends it to the C++ that Yosys wrote, and calls it beside CXXRTL's C interface.
#include <cxxrtl/capi/cxxrtl_capi.cc>

#include <cstdlib>

// All that CXXRTL needs of the C++ library, unless the design prints.
template class std::basic_string<char>;

void *operator new(size_t size) {
    void *memory = malloc(size ? size : 1);
    if (!memory)
        abort();
    return memory;
}

void *operator new[](size_t size) {
    return operator new(size);
}
void operator delete(void *memory) noexcept {
    free(memory);
}
void operator delete(void *memory, size_t) noexcept {
    free(memory);
}
void operator delete[](void *memory) noexcept {
    free(memory);
}
void operator delete[](void *memory, size_t) noexcept {
    free(memory);
}

namespace {

uint32_t value_of(const cxxrtl_object *signal) {
    if (signal->outline)
        signal->outline->eval();
    return signal->curr[0];
}

} // namespace

extern "C" {

void settle(cxxrtl_handle design) {
    do
        design->module->eval();
    while (design->module->commit());
}

void read_all(const cxxrtl_object *const *signals, size_t count, uint32_t *values) {
    // One call computes all the signals that were optimised away.
    bool is_computed = false;
    for (size_t index = 0; index < count; index++) {
        values[index] = is_computed ? signals[index]->curr[0] : value_of(signals[index]);
        is_computed |= signals[index]->outline != nullptr;
    }
}

// Gives up to `cycles` rising edges, and returns how many. Before each, a row of `watched` goes to `trace`.
// It stops after the edge that changes `until`, if there is one.
uint64_t run(cxxrtl_handle design, uint64_t cycles, const cxxrtl_object *until,
             const cxxrtl_object *const *watched, size_t count, uint32_t *trace) {
    auto &top = static_cast<cxxrtl_design::p_chip &>(*design->module);
    const uint32_t before = until ? value_of(until) : 0;
    uint64_t done = 0;
    while (done < cycles && !(until && value_of(until) != before)) {
        // The edge's own evaluation brings the logic up to date, and registers change only with commit.
        top.p_clk.set(true);
        const bool needs_one_pass = top.eval();
        read_all(watched, count, trace + done * count);
        top.commit();
        top.p_clk.set(false);
        if (needs_one_pass && !until)
            top.commit();
        else
            top.step();
        done++;
    }
    settle(design);
    return done;
}
}
