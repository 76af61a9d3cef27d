/* Where GCC registers a static destructor. Firmware never ends, so none is kept. */
int __aeabi_atexit(void *object, void (*destructor)(void *), void *library) {
    (void)object, (void)destructor, (void)library;
    return 0;
}
